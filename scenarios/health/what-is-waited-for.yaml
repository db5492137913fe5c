format: 2
title: "`wait` covers all that Flux applies and nothing else, and a failed health check holds up no prune"
tags: [api, health]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/budgets.yaml: |
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: applied, namespace: app}}
        ---
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: skipped, namespace: app}}
  - reconcile: apps
  - status: {object: PodDisruptionBudget/app/skipped, merge: &stalled {conditions: [{type: Stalled, status: "True", reason: Test, message: "", lastTransitionTime: "2025-01-01T00:00:00Z"}]}}
  - patch: {object: PodDisruptionBudget/app/skipped, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}}
  - kustomization:
      name: apps
      spec: {path: ./apps, wait: true, timeout: 30s, healthChecks: [{apiVersion: policy/v1, kind: PodDisruptionBudget, name: skipped, namespace: app}]}
  - expect: {id: neither-skipped-nor-listed, kustomization: apps, reason: ReconciliationSucceeded}

  - status: {object: PodDisruptionBudget/app/applied, merge: *stalled}
  - commit: {apps/stale.yaml: null, apps/new.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: app}}"}
  - reconcile: apps
  - expect:
      id: unchanged-object-counts
      kustomization: apps
      reason: HealthCheckFailed
      inventory: {has: [ConfigMap/app/new], lacks: [ConfigMap/app/stale]}
      gone: [ConfigMap/app/stale]
      cel: {object: Kustomization/flux-system/apps, rule: self.status.lastAppliedRevision != self.status.lastAttemptedRevision}
  - commit: {apps/budgets.yaml: null, apps/new.yaml: null}
  - reconcile: apps
  - expect: {id: pruned-object-does-not, kustomization: apps, reason: ReconciliationSucceeded, gone: [ConfigMap/app/new]}

  - kustomization: {name: app/apps, spec: {healthCheckExprs: [{apiVersion: v1, kind: Pod, current: "("}]}}
  - kustomization:
      name: apps
      spec: {path: ./apps, timeout: 30s, healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: apps, namespace: app}]}
  - expect: {id: namesake-counts, kustomization: apps, reason: HealthCheckFailed}
