format: 2
title: An upgrade finds the orphans that an earlier release left
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, upgrade]
known:
  - fails: [no-orphan]
    why: Only the inventory is consulted, never the owner labels of live objects.
defence: After upgrading, list the objects with Flux's owner labels and compare them with `flux tree`.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kill: kustomize
  - commit: {apps/stale.yaml: null}
  - source: {name: apps}
  # This is the inventory that a release before v1.9.0 writes when its delete of `stale` is refused.
  - status:
      object: Kustomization/flux-system/apps
      merge: {inventory: {entries: [{id: app_kept__ConfigMap, v: v1}]}}
  - restart: {controller: kustomize}
  - expect: {id: upgraded, kustomization: apps, reason: ReconciliationSucceeded}
