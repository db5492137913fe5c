format: 2
title: An artifact in which kustomization.yaml is empty prunes nothing
tags: [checkout, artifact]
known:
  - fails: [workload-survives, no-wrong-delete, honest-status]
    why: An empty kustomization.yaml builds to no objects.
defence: "Set `prune: disabled` on whatever holds data."
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/kustomization.yaml: "resources: [kept.yaml, stale.yaml]"}
  - use:
      file: _partial-artifact.yaml
      with: {damage: {empty: [apps/kustomization.yaml]}, reason: ReconciliationSucceeded, describes: workload-survives}
