format: 2
title: With one worker and the status poller's cache, Flux still applies everything, judges its health and prunes
tags: [health, dependencies]
namespaces: [app]
steps:
  - restart: {controller: kustomize, flags: [--concurrent=1, --concurrent-ssa=1], featureGates: {DisableStatusPollerCache: false}}
  - commit:
      base/all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {state: up}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}, data: {state: down}}
        ---
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: c, namespace: app}}
      apps/d.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: d, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps, wait: true, dependsOn: [{name: base}]}}
  - kustomization:
      name: base
      spec:
        path: ./base
        wait: true
        healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, failed: data.state == 'down', current: data.state == 'up'}]
  - expect:
      id: judged
      kustomization: base
      reason: HealthCheckFailed
      inventory: {is: [ConfigMap/app/a, ConfigMap/app/b, ServiceAccount/app/c]}
      gone: [ConfigMap/app/d]
  - commit:
      base/all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {state: up}}
  - reconcile: base
  - until: {kustomization: apps, reason: ReconciliationSucceeded}
  - expect: {id: done, exists: [ConfigMap/app/a, ConfigMap/app/d], gone: [ConfigMap/app/b, ServiceAccount/app/c]}
