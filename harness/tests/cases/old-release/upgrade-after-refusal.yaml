format: 2
title: An upgrade finds the orphans that v1.7.3 left
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, upgrade]
known:
  - fails: [no-orphan]
    why: Only the inventory is consulted, never the owner labels of live objects.
defence: After upgrading, list the objects with Flux's owner labels and compare them with `flux tree`.
namespaces: [app]
steps:
  - restart: {controller: kustomize, version: v1.7.3}
  - use: {file: ../../../../scenarios/_shared/synced.yaml}
  - inject: {name: block, denyDelete: {objects: [ConfigMap/app/stale], via: webhook}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: dropped, kustomization: apps, reason: PruneFailed, inventory: {is: [ConfigMap/app/kept]}}

  - lift: block
  - restart: {controller: kustomize, version: tested}
  - expect: {id: upgraded, kustomization: apps, reason: ReconciliationSucceeded}
