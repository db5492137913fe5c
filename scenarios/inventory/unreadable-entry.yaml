format: 2
title: An inventory with an entry that cannot be read is reported, and deletes nothing
tags: [prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - status:
      object: Kustomization/flux-system/apps
      merge: {inventory: {entries: [{id: app_kept__ConfigMap, v: v1}, {id: garbled, v: v1}, {id: app_stale__ConfigMap, v: v1}]}}
  - reconcile: apps
  - expect: {id: reported, kustomization: apps, reason: ReconciliationFailed, message: {has: [garbled]}}
  - reconcile: apps
  - expect:
      id: recovered
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]
