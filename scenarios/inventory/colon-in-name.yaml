format: 2
title: A Role with a colon in its name does not stop pruning
links: [https://github.com/fluxcd/kustomize-controller/issues/491]
tags: [inventory, prune, control]
namespaces: [app]
steps:
  - use: {file: _role.yaml, with: {name: "a:b"}}
