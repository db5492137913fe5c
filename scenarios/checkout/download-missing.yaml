format: 2
title: An artifact download that is answered with 404 prunes nothing
tags: [checkout, artifact, control]
namespaces: [app]
steps:
  - use: {file: _download.yaml, with: {way: missing}}
