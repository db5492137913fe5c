format: 2
title: By default a wait outlasts a failed read and a new revision
tags: [health]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: blip, api: {verb: get, object: ConfigMap/app/awaited, times: 1, respond: 500}}
  - detach: apps
  - kustomization:
      name: apps
      spec: {path: ./apps, timeout: 2m, healthChecks: [{apiVersion: v1, kind: ConfigMap, name: awaited, namespace: app}]}
  - commit: {apps/stale.yaml: null}
  - patch: {object: GitRepository/flux-system/apps, merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: by-hand}}}}
  - expect: {id: still-waits, kustomization: apps, reason: Progressing, survives: [ConfigMap/app/stale]}
  - apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: awaited, namespace: app}}"
  - join: apps
  - until: {gone: [ConfigMap/app/stale]}
  - expect: {id: ran-to-its-end, kustomization: apps, events: {lacks: [HealthCheckFailed, HealthCheckCanceled]}}
