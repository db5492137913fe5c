# The download of the next artifact goes wrong in this `way`.
format: 1
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: bad-download, download: ((way))}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect:
      id: nothing-pruned
      kustomization: apps
      reason: ArtifactFailed
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]

  - lift: bad-download
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
