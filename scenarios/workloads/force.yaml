format: 2
title: With `force`, Flux replaces an object whose immutable field changes, and no other
tags: [workload, force]
namespaces: [app]
steps:
  - commit:
      fixed.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: fixed, namespace: app}, immutable: true, data: {edition: first}}
      store.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: store, namespace: app}}
  - kustomization: {name: apps, spec: {force: true}}
  - plant: Secret/app/store
  - commit:
      fixed.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: fixed, namespace: app}, immutable: true, data: {edition: second}}
      store.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: store, namespace: app, labels: {edition: second}}}
  - reconcile: apps
  - expect:
      id: replaced
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/fixed, Secret/app/store]}
      survives: [Secret/app/store]
      cel: {object: ConfigMap/app/fixed, rule: self.data.edition == 'second'}
