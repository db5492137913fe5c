format: 2
title: An object that two Kustomizations declare survives when the earlier writer drops it
links: [https://github.com/fluxcd/kustomize-controller/issues/732]
tags: [ownership, control]
namespaces: [app]
steps:
  - use: {file: _declared-twice.yaml, with: {dropper: first, keeper: last}}
