format: 2
title: Each commit is checked for health before it counts as applied
tags: [workload, health]
namespaces: [app]
steps:
  - commit:
      base.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: app}}
      first.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: app}}
  - kustomization:
      name: apps
      spec: {healthChecks: [{apiVersion: v1, kind: ConfigMap, namespace: app, name: base}]}
  - commit:
      first.yaml: null
      second.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: app}}
  - kustomization: {name: apps, spec: {wait: true}}
  - commit:
      second.yaml: null
  - reconcile: apps
  - expect:
      id: healthy
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/base]}
      gone: [ConfigMap/app/first, ConfigMap/app/second]
      message: {has: [Health check passed]}
