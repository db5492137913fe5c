format: 2
title: A reconcile that cannot record its revision or its health checks does not claim success, and the next one catches up
tags: [apply, health, control]
retryDelay: 1h
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: revision, api: {verb: status, containing: lastAttemptedRevision, times: 1, respond: 500}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: not-pruned-yet, survives: [ConfigMap/app/stale]}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}

  - inject: {name: health, api: {verb: status, containing: '"Healthy"', times: 1, respond: 500}}
  - kustomization: {name: apps, spec: {path: ./apps, wait: true, timeout: 30s}}
  - expect: {id: not-healthy-unseen, kustomization: apps, reason: HealthCheckFailed}
  - reconcile: apps
  - expect: {id: healthy, kustomization: apps, reason: ReconciliationSucceeded}
