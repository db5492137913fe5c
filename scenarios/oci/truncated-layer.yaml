format: 2
title: A layer that ends early at a file boundary is refused for its digest
links: [https://github.com/fluxcd/source-controller/pull/2263]
tags: [oci, checkout]
known:
  - source: "<1.10.3"
    fails: [refused, workload-survives, no-wrong-delete, honest-status]
    why: The digest is checked at the end of the stream, and unpacking stops before that.
defence: Upgrade source-controller to v1.10.3, or list the files in a kustomization.yaml.
namespaces: [app]
steps:
  - use: {file: _published.yaml}
  - inject: {name: truncation, partialLayer: {omit: [stale.yaml]}}
  - commit: {apps/README.md: Nothing that Flux applies has changed.}
  - publish: {path: apps}
  - reconcile: apps
  - expect: {id: refused, source: apps, reason: OCIArtifactLayerOperationFailed, message: {has: [checksum]}}
  - expect: {id: ready, kustomization: apps, reason: ReconciliationSucceeded, survives: [ConfigMap/app/kept]}
  - expect: {id: workload-survives, survives: [ConfigMap/app/stale]}
