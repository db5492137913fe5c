format: 2
title: Protected objects outlive their files
tags: [workload, prune]
namespaces: [app]
steps:
  - commit:
      kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      spared.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: spared, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
      paused.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: paused, namespace: app}, data: {by: git}}
  - kustomization: {name: apps}
  - patch:
      object: ConfigMap/app/paused
      merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}, data: {by: person}}
  - reconcile: apps
  - commit:
      spared.yaml: null
      paused.yaml: null
  - reconcile: apps
  - expect:
      id: spared
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/kept]}
      survives: [ConfigMap/app/spared, ConfigMap/app/paused]
      cel: {object: ConfigMap/app/paused, rule: self.data.by == 'person'}
