format: 2
title: An OCIRepository finds a new revision at its next interval, and that wakes the Kustomization
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - source: {name: apps, kind: OCIRepository, spec: {interval: 1s}}
  - commit: {apps/stale.yaml: null}
  - publish: {path: apps}
  - until: {gone: [ConfigMap/app/stale]}
  - use: {file: ../_shared/pruned.yaml}
