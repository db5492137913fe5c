# `apps` has applied the ConfigMaps `kept` and `stale` from an OCI artifact.
format: 2
steps:
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      apps/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - publish: {path: apps}
  - source: {name: apps, kind: OCIRepository}
  - kustomization: {name: apps}
  - expect: {id: synced, kustomization: apps, inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}}
