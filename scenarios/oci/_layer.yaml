# The download of the next layer goes wrong in this `way`.
format: 2
steps:
  - use: {file: _published.yaml}
  - inject: {name: bad-layer, layer: ((way))}
  - commit: {apps/stale.yaml: null}
  - publish: {path: apps}
  - reconcile: apps
  - expect:
      id: nothing-pruned
      source: apps
      reason: OCIArtifactLayerOperationFailed
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]

  - lift: bad-layer
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
