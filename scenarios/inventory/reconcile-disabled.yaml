format: 2
title: An object whose reconciliation is disabled is not pruned
links: [https://github.com/fluxcd/kustomize-controller/issues/1651]
tags: [inventory, prune, defence]
namespaces: [app]
steps:
  - use:
      file: _hands-off.yaml
      with: {annotation: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}
