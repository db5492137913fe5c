format: 2
title: A Kustomization whose deletes are refused stays until they go through
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, admission, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: block, denyDelete: {objects: [ConfigMap/app/stale], via: webhook}}
  - delete: Kustomization/flux-system/apps
  - expect:
      id: waits
      kustomization: apps
      inventory: {has: [ConfigMap/app/stale]}
      terminating: [Kustomization/flux-system/apps]
      survives: [ConfigMap/app/stale]

  - lift: block
  - until: {gone: [Kustomization/flux-system/apps]}
  - expect: {id: all-deleted, gone: [ConfigMap/app/kept, ConfigMap/app/stale]}
