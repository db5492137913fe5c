format: 2
title: The files that `ignore` names are left out of the artifact of an OCIRepository
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - source: {name: apps, kind: OCIRepository, spec: {ignore: stale.yaml}}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
