format: 2
title: A protected resource survives when its CRD is protected too
links: [https://github.com/fluxcd/flux2/issues/5035]
tags: [cascade, defence]
namespaces: [app]
steps:
  - use:
      file: _crd.yaml
      with: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}, describes: null}
