# The download of the next artifact goes wrong in this `way`. The path is the root, which even an empty folder has.
format: 2
steps:
  - commit:
      kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - kustomization: {name: apps}
  - inject: {name: bad-download, download: ((way))}
  - commit: {stale.yaml: null}
  - reconcile: apps
  - expect:
      id: nothing-pruned
      kustomization: apps
      reason: ArtifactFailed
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]

  - lift: bad-download
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
