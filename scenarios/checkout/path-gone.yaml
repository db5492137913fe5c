format: 2
title: A path that is gone altogether prunes nothing
links: [https://github.com/fluxcd/kustomize-controller/issues/187]
tags: [checkout, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps: null, README.md: Moved.}
  - reconcile: apps
  - expect:
      id: nothing-pruned
      kustomization: apps
      reason: ArtifactFailed
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]
