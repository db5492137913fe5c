format: 2
title: A suspended OCIRepository fetches nothing, even on request
tags: [api, suspend]
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - commit: {apps/stale.yaml: null}
  - publish: {path: apps}
  - patch:
      object: OCIRepository/flux-system/apps
      merge: {spec: {suspend: true}, metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}}
  - reconcile: apps
  - expect: {id: unchanged, survives: [ConfigMap/app/stale]}
  - patch: {object: OCIRepository/flux-system/apps, merge: {spec: {suspend: false}}}
  - use: {file: ../_shared/pruned.yaml}
