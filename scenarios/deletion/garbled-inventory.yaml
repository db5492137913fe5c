format: 2
title: One entry of the inventory that cannot be read does not keep a deleted Kustomization from pruning the others
tags: [deletion, prune]
known:
  - fails: [pruned, no-orphan]
    why: The finalizer disregards the error of listing the inventory, and takes the list for empty.
defence: Reconcile a Kustomization after its status has been edited or restored, and before it is deleted.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - status:
      object: Kustomization/flux-system/apps
      merge: {inventory: {entries: [{id: app_kept__ConfigMap, v: v1}, {id: garbled, v: v1}, {id: app_stale__ConfigMap, v: v1}]}}
  - delete: Kustomization/flux-system/apps
  - expect: {id: pruned, gone: [ConfigMap/app/kept, ConfigMap/app/stale]}
