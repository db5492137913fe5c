format: 2
title: A readyExpr that does not compile stalls its Kustomization, which applies nothing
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

  - kustomization: {name: web, spec: {path: ./web, dependsOn: [{name: apps}]}}
  - expect: {id: recovers, kustomization: web, reason: ReconciliationSucceeded, exists: [ConfigMap/app/web]}
