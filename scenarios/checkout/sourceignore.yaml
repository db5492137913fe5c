format: 2
title: A manifest that .sourceignore names is no longer declared, so it is pruned
tags: [checkout, prune]
defence: Review .sourceignore as you would a deletion.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {.sourceignore: apps/stale.yaml}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
