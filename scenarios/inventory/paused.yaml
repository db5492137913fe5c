format: 2
title: An object whose reconciliation is disabled for a while is still pruned afterwards
links: [https://github.com/fluxcd/kustomize-controller/issues/1651]
tags: [inventory, prune]
known:
  - kustomize: "<1.8.5"
    fails: [still-tracked, pruned]
    why: An object that a reconcile skips drops out of the inventory.
    through: [person-pauses|reconcile-disabled]
defence: Upgrade to v1.8.5.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}}
  - reconcile: apps
  - expect: {id: still-tracked, kustomization: apps, inventory: {has: [ConfigMap/app/stale]}}

  - patch: {object: ConfigMap/app/stale, merge: {metadata: {annotations: null}}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: pruned, gone: [ConfigMap/app/stale]}
