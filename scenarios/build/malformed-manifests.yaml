format: 2
title: A manifest that is no whole Kubernetes object fails the reconcile, and prunes nothing
tags: [build, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: "{kind: ConfigMap, metadata: {name: stale, namespace: app}}"}
  - use: {file: ../_shared/refused.yaml, with: {id: no-api-version, spec: {path: ./apps}, reason: BuildFailed, cause: stale}}
  - commit: {apps/stale.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: stale}}"}
  - use: {file: ../_shared/refused.yaml, with: {id: no-namespace, spec: {path: ./apps}, reason: ReconciliationFailed, cause: stale}}
  - commit: {apps/stale.yaml: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: stale, namespace: app}, spec: {replicas: many}}"}
  - use: {file: ../_shared/refused.yaml, with: {id: wrong-type, spec: {path: ./apps}, reason: ReconciliationFailed, cause: stale}}
  - commit: {apps/stale.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}, data: {list: \"${LIST}\"}}"}
  - use:
      file: ../_shared/refused.yaml
      with: {id: broken-by-a-variable, spec: {path: ./apps, postBuild: {substitute: {LIST: "[a"}}}, reason: BuildFailed, cause: stale}
  - commit: {apps/stale.yaml: null, apps/kustomization.yaml: "resources: ["}
  - use: {file: ../_shared/refused.yaml, with: {id: kustomization-is-no-yaml, spec: {path: ./apps}, reason: BuildFailed, cause: yaml}}
