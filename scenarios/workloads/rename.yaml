format: 2
title: An object is renamed, and renamed back
tags: [workload, apply, prune]
namespaces: [app]
steps:
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: blue, namespace: app}}
  - kustomization: {name: apps}
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: green, namespace: app}}
  - reconcile: apps
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: blue, namespace: app}}
  - reconcile: apps
  - expect:
      id: as-in-git
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/blue]}
      exists: [ConfigMap/app/blue]
      gone: [ConfigMap/app/green]
