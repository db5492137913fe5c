format: 2
title: Turning `prune` on deletes what leaves git with that change or later, and nothing that had left before
tags: [api, prune]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/early.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: early, namespace: app}}"}
  - kustomization: {name: apps, spec: {path: ./apps, prune: false, deletionPolicy: Delete}}
  - commit: {apps/early.yaml: null}
  - reconcile: apps
  - expect: {id: let-go, kustomization: apps, inventory: {lacks: [ConfigMap/app/early]}, survives: [ConfigMap/app/early]}
  - commit: {apps/stale.yaml: null}
  - kustomization: {name: apps, spec: {path: ./apps, deletionPolicy: Orphan}}
  - use: {file: ../_shared/pruned.yaml}

  - kustomization: {name: apps, spec: {path: ./apps, deletionPolicy: Delete, suspend: true}}
  - delete: Kustomization/flux-system/apps
  - expect:
      id: suspension-outranks-the-policy
      gone: [Kustomization/flux-system/apps]
      survives: [ConfigMap/app/kept, ConfigMap/app/early]
