format: 2
title: A delete that the API server throttles is sent again within the same reconcile
tags: [prune]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: throttle, api: {verb: delete, object: ConfigMap/app/stale, respond: 429, times: 2}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: pruned, kustomization: apps, reason: ReconciliationSucceeded, gone: [ConfigMap/app/stale]}
