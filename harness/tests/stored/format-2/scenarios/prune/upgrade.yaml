format: 2
title: The version under test prunes what v1.10.1 applied
tags: [prune, upgrade, control]
namespaces: [app]
steps:
  - restart: {controller: kustomize, version: v1.10.1}
  - use: {file: ../_shared/synced.yaml}
  - restart: {controller: kustomize, version: tested}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
