format: 2
title: A controller that has not heard of a commit prunes once it does
tags: [prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: deaf, stallWatch: {kind: GitRepository}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: still-at-old-commit, survives: [ConfigMap/app/stale]}
  - lift: deaf
  - use: {file: ../_shared/pruned.yaml}
