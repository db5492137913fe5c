format: 2
title: With CancelHealthCheckOnNewRevision, a fix is applied without waiting for the timeout
tags: [health, control]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, featureGates: {CancelHealthCheckOnNewRevision: true}}
  - use: {file: ../_shared/synced.yaml}
  - detach: apps
  - kustomization:
      name: apps
      spec: {path: ./apps, timeout: 10m, healthChecks: [{apiVersion: v1, kind: ConfigMap, name: fix, namespace: app}]}
  - expect: {id: waits, kustomization: apps, reason: Progressing}

  - commit:
      apps/fix.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: fix, namespace: app}}
  - reconcile: apps
  - join: apps
  - expect: {id: fixed, kustomization: apps, reason: ReconciliationSucceeded, exists: [ConfigMap/app/fix]}
