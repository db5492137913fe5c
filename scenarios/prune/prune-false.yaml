format: 2
title: With prune off, no delete is even attempted
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kustomization: {name: apps, spec: {path: ./apps, prune: false}}
  - inject: {name: no-delete, fires: never, denyDelete: {objects: [ConfigMap/app/*], via: webhook}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect:
      id: left-in-place
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/kept]}
      survives: [ConfigMap/app/stale]
