# `api` interrupts the prune of `stale`, and the next reconcile has to finish it.
format: 2
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: interruption, api: ((api))}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
