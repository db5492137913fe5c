# `apps` has applied the ConfigMap `trial`, and the fault `slow-write` holds the inventory that records it.
format: 2
steps:
  - use: {file: synced.yaml}
  - inject: {name: slow-write, api: {verb: status, containing: app_trial__ConfigMap, times: 1, action: hold}}
  - commit:
      apps/trial.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: trial, namespace: app}}
  - reconcile: apps
  # A Flux that records an object before it applies it has no such gap.
  - stopIf: {kustomization: apps, reason: Progressing, gone: [ConfigMap/app/trial]}
  - expect: {id: applied, describes: no-orphan, exists: [ConfigMap/app/trial]}
