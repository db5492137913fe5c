format: 2
title: One invalid object keeps its neighbours from being applied, and anything from being pruned
tags: [apply, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/stale.yaml: null
      apps/early.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: early, namespace: app}}
      apps/typo.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: typo_, namespace: app}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: nothing-pruned
        spec: {path: ./apps}
        reason: ReconciliationFailed
        cause: typo_
  - expect: {id: nothing-applied, gone: [ConfigMap/app/early]}
