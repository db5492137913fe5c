format: 2
title: Removing a protected Namespace manifest keeps the target namespace
links: [https://github.com/fluxcd/flux2/issues/3949]
tags: [cascade, defence]
namespaces: [app]
steps:
  - use:
      file: _target-namespace.yaml
      with: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}, describes: null}
