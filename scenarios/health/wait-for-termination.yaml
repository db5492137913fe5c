format: 2
title: With WaitForTermination, a Kustomization stays until its objects have gone
tags: [health, deletion, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kustomization: {name: apps, spec: {path: ./apps, timeout: 1m, deletionPolicy: WaitForTermination}}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {finalizers: [example.com/slow]}}}
  - detach: apps
  - delete: Kustomization/flux-system/apps
  - expect:
      id: both-wait
      status: {ConfigMap/app/kept: NotFound, ConfigMap/app/stale: Terminating, Kustomization/flux-system/apps: Terminating}

  - patch: {object: ConfigMap/app/stale, merge: {metadata: {finalizers: null}}}
  - wait: {id: both-end, for: gone, objects: [ConfigMap/app/stale, Kustomization/flux-system/apps], timeout: 30s}
