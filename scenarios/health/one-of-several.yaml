format: 2
title: A revision does not count as applied while one of its health checks fails
tags: [api, health]
namespaces: [app]
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - kustomization: {name: crds, spec: {path: ./crds}}
  - use: {file: ../_shared/synced.yaml}
  - apply: |
      {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: app}}
  - status: {object: Widget/app/w, merge: {conditions: [{type: Stalled, status: "True", reason: OutOfParts}]}}
  - commit: {apps/stale.yaml: null}
  - kustomization:
      name: apps
      spec:
        path: ./apps
        healthChecks:
          - {apiVersion: v1, kind: ConfigMap, namespace: app, name: kept}
          - {apiVersion: example.com/v1, kind: Widget, namespace: app, name: w}
          - {apiVersion: v1, kind: Namespace, name: app}
  - expect:
      id: not-applied
      kustomization: apps
      reason: HealthCheckFailed
      cel: {object: Kustomization/flux-system/apps, rule: self.status.lastAppliedRevision != self.status.lastAttemptedRevision}
  # The same revision is checked again, though nothing has drifted.
  - reconcile: apps
  - expect: {id: still-unhealthy, kustomization: apps, reason: HealthCheckFailed}
  - status: {object: Widget/app/w, merge: {conditions: []}}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
  - status: {object: Widget/app/w, merge: {conditions: [{type: Stalled, status: "True", reason: OutOfParts}]}}
  - reconcile: apps
  - expect: {id: unhealthy-again, kustomization: apps, reason: HealthCheckFailed}
