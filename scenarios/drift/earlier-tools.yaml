format: 2
title: Each trace of kubectl, of an older Flux or of an overridden manager is removed by itself, except under `Merge`
tags: [api, drift]
namespaces: [app]
steps:
  - restart: {controller: kustomize, flags: [--override-manager=dashboard, --override-manager=deployer]}
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-last-applied}, data: {a: git}}
          - {<<: *map, metadata: {name: clean-checksum}}
          - {<<: *map, metadata: {name: clean-sync-checksum}}
          - {<<: *map, metadata: {name: clean-gc-mark}}
          - {<<: *map, metadata: {name: clean-old-flux}}
          - {<<: *map, metadata: {name: clean-unmanaged}}
          - {<<: *map, metadata: {name: clean-server-side}}
          - {<<: *map, metadata: {name: clean-overridden}}
          - {<<: *map, metadata: {name: clean-of-several}}
          - {<<: *map, metadata: {name: similar-keys}}
          - {<<: *map, metadata: {name: merged, labels: {kustomize.toolkit.fluxcd.io/ssa: merge}}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - apply:
      fieldManager: migration
      manifests: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-last-applied, namespace: app, annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-checksum, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/checksum: old}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-sync-checksum, namespace: app, annotations: {fluxcd.io/sync-checksum: ""}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-gc-mark, namespace: app, labels: {fluxcd.io/sync-gc-mark: old}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: similar-keys, namespace: app, annotations: {fluxcd.io/sync-gc-mark: kept, kubectl.kubernetes.io/description: kept}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: merged, namespace: app, labels: {fluxcd.io/sync-gc-mark: old}, annotations: {fluxcd.io/sync-checksum: old}}}
  - patch: {object: ConfigMap/app/clean-old-flux, merge: {data: {b: hand}}, fieldManager: kustomize-controller}
  - patch: {object: ConfigMap/app/clean-unmanaged, merge: {data: {b: hand}}, fieldManager: before-first-apply}
  - apply:
      fieldManager: kubectl
      manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: clean-server-side, namespace: app}, data: {b: hand}}"
  - apply:
      fieldManager: deployer
      manifests: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-overridden, namespace: app}, data: {b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-of-several, namespace: app}, data: {b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: merged, namespace: app}, data: {b: hand}}
  - patch: {object: ConfigMap/app/clean-of-several, merge: {data: {c: hand}}, fieldManager: dashboard-v2}
  - patch: {object: ConfigMap/app/clean-of-several, merge: {data: {d: hand}}, fieldManager: kubectl-edit}
  - patch: {object: ConfigMap/app/clean-of-several, merge: {metadata: {labels: {by: operator}}}, fieldManager: operator}
  - patch: {object: ConfigMap/app/similar-keys, merge: {data: {b: hand}}, fieldManager: deploy}
  - reconcile: apps
  - expect:
      id: cleaned
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        ConfigMap/app/clean-*: {/data: {a: git}, /metadata/annotations: null, /metadata/labels/fluxcd.io~1sync-gc-mark: null}
        ConfigMap/app/clean-of-several: {/metadata/labels/by: operator}
        ConfigMap/app/similar-keys: {/data/b: hand, /metadata/annotations: {fluxcd.io/sync-gc-mark: kept, kubectl.kubernetes.io/description: kept}}
        ConfigMap/app/merged: {/data/b: hand, /metadata/labels/fluxcd.io~1sync-gc-mark: old, /metadata/annotations/fluxcd.io~1sync-checksum: old}
  - reconcile: apps
