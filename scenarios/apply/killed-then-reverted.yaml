format: 2
title: An object is pruned though the controller died after applying it, and came back to its revert
tags: [apply, prune, crash]
known:
  - fails: [no-orphan]
    why: The inventory is written only after the apply, so until then only the process knows what it applied.
namespaces: [app]
steps:
  - use: {file: ../_shared/recording.yaml}
  - commit: {apps/trial.yaml: null}
  - reconcile: apps
  - kill: kustomize
  - restart: {controller: kustomize}
  - lift: slow-write
