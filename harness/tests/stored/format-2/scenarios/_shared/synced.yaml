# The Kustomization `apps` has applied the ConfigMaps `kept` and `stale` from apps/.
format: 2
steps:
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      apps/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect:
      id: synced
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}
