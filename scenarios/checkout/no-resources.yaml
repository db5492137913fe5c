format: 2
title: A kustomization.yaml with no resources declares nothing, so everything is pruned
links: [https://github.com/fluxcd/kustomize-controller/issues/187]
tags: [checkout, prune]
defence: "Set `prune: disabled` on whatever holds data."
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/kustomization.yaml: "resources: []"}
  - reconcile: apps
  - expect:
      id: everything-pruned
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: []}
      gone: [ConfigMap/app/kept, ConfigMap/app/stale]
