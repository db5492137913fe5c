format: 2
title: An object that Flux is told to ignore is not pruned
links: [https://github.com/fluxcd/kustomize-controller/issues/1651]
tags: [inventory, prune]
known:
  - kustomize: "<1.8.5"
    fails: [spared, no-wrong-delete]
    why: Pruning does not look at the `ssa` policy.
    through: [ssa-ignore|person-ignores]
defence: "Upgrade to v1.8.5, or use `reconcile: disabled`."
namespaces: [app]
steps:
  - use:
      file: _hands-off.yaml
      with: {annotation: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}
