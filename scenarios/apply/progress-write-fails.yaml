format: 2
title: A reconcile that cannot report its progress changes nothing, and the next one catches up
tags: [apply, prune, control]
retryDelay: 1h
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: outage, api: {verb: status, containing: '"Unknown"', times: 1, respond: 500}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: not-pruned-yet, survives: [ConfigMap/app/stale]}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
