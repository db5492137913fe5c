format: 2
title: An artifact download that has the wrong digest prunes nothing
tags: [checkout, artifact, control]
namespaces: [app]
steps:
  - use: {file: _download.yaml, with: {way: corrupt}}
