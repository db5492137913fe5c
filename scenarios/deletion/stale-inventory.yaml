format: 2
title: A Kustomization that is deleted during a reconcile takes the objects of that reconcile with it
tags: [deletion, race]
known:
  - fails: [no-orphan]
    why: The finalizer reads the inventory from the cache, which may not have the last reconcile's write yet.
defence: Wait until it is Ready at the latest commit before you delete it.
namespaces: [app]
steps:
  - use: {file: ../_shared/recording.yaml}
  - delete: Kustomization/flux-system/apps
  - inject: {name: lag, stallWatch: {kind: Kustomization}}
  - lift: slow-write
  - lift: lag
  - expect: {id: finalized, gone: [Kustomization/flux-system/apps, ConfigMap/app/kept, ConfigMap/app/stale]}
