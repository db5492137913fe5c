format: 2
title: A layer whose download is cut short prunes nothing
links: [https://github.com/fluxcd/source-controller/pull/2263]
tags: [oci, control]
namespaces: [app]
steps:
  - use: {file: _layer.yaml, with: {way: cut}}
