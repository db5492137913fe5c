format: 2
title: A suspended GitRepository fetches nothing, even on request
tags: [api, suspend]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - patch:
      object: GitRepository/flux-system/apps
      merge: {spec: {suspend: true}, metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}}
  - reconcile: apps
  - expect: {id: unchanged, survives: [ConfigMap/app/stale]}
  - patch: {object: GitRepository/flux-system/apps, merge: {spec: {suspend: false}}}
  - use: {file: ../_shared/pruned.yaml}
