format: 2
title: An artifact download that is cut short prunes nothing
tags: [checkout, artifact, control]
namespaces: [app]
steps:
  - use: {file: _download.yaml, with: {way: cut}}
