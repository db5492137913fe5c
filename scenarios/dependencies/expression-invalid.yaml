format: 2
title: A readyExpr that does not compile stalls its Kustomization, and one that cannot be evaluated yet makes it wait
tags: [dependencies, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      web/web.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}}
  - kustomization: {name: web, spec: {path: ./web, dependsOn: [{name: apps, readyExpr: "dep.metadata.name =="}]}}
  - expect:
      id: stalls
      kustomization: web
      reason: InvalidCELExpression
      gone: [ConfigMap/app/web]
      cel: {object: Kustomization/flux-system/web, rule: "self.status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')"}

  - kustomization: {name: web, spec: {path: ./web, dependsOn: [{name: apps, readyExpr: "dep.metadata.labels.stage == 'live'"}]}}
  - expect: {id: waits-for-the-field, kustomization: web, reason: DependencyNotReady, gone: [ConfigMap/app/web]}
  - patch: {object: Kustomization/flux-system/apps, merge: {metadata: {labels: {stage: live}}}}
  - reconcile: web
  - expect: {id: recovers, kustomization: web, reason: ReconciliationSucceeded, exists: [ConfigMap/app/web]}
