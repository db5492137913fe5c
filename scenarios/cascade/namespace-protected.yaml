format: 2
title: A protected object survives when its Namespace is protected too
links: [https://github.com/fluxcd/flux2/issues/5035]
tags: [cascade, defence]
steps:
  - use:
      file: _namespace.yaml
      with: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}, describes: null}
