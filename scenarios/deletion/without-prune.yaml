format: 2
title: A Kustomization that does not prune leaves its objects when it is deleted
tags: [api, deletion]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kustomization: {name: apps, spec: {path: ./apps, prune: false}}
  - delete: Kustomization/flux-system/apps
  - expect: {id: left, gone: [Kustomization/flux-system/apps], survives: [ConfigMap/app/kept, ConfigMap/app/stale]}
