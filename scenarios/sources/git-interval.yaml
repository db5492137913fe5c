format: 2
title: A GitRepository finds a new revision at its next interval, and that wakes the Kustomization
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - source: {name: apps, kind: GitRepository, spec: {interval: 1s}}
  - commit: {apps/stale.yaml: null}
  - until: {gone: [ConfigMap/app/stale]}
  - use: {file: ../_shared/pruned.yaml}
