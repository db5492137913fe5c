format: 2
title: An artifact that lacks a file prunes nothing
tags: [checkout, artifact]
known:
  - fails: [workload-survives, no-wrong-delete, honest-status]
    why: Without a kustomization.yaml, the files that happen to be there are the declaration.
defence: List the files in a kustomization.yaml.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - use:
      file: _partial-artifact.yaml
      with: {damage: {omit: [apps/stale.yaml]}, reason: ReconciliationSucceeded, describes: workload-survives}
