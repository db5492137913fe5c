format: 2
title: The files that `ignore` names are left out of the artifact of a GitRepository
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - source: {name: apps, kind: GitRepository, spec: {ignore: stale.yaml}}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
