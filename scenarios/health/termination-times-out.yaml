format: 2
title: With WaitForTermination, a Kustomization whose objects stay goes at its timeout, and says so
tags: [api, health, deletion]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kustomization: {name: apps, spec: {path: ./apps, timeout: 30s, deletionPolicy: WaitForTermination}}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {finalizers: [example.com/slow]}}}
  - patch: {object: ConfigMap/app/kept, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}}
  - detach: apps
  - delete: Kustomization/flux-system/apps
  - wait: {id: gives-up, for: gone, objects: [Kustomization/flux-system/apps], timeout: 45s}
  - expect: {id: not-forced, terminating: [ConfigMap/app/stale], survives: [ConfigMap/app/kept], log: {has: [ConfigMap/app/stale]}}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {finalizers: null}}}
