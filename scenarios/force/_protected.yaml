# `apps` has applied the protected ConfigMap `settings`, with `force` as given.
format: 2
steps:
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}, data: {a: b}}
  - kustomization: {name: apps, spec: {force: ((force))}}
  - expect: {id: synced, kustomization: apps, reason: ReconciliationSucceeded}
