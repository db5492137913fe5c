format: 2
title: A CRD comes with its resources, which then change and go
tags: [workload, apply, prune]
namespaces: [app]
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      small.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: small, namespace: app}, spec: {size: 1}}
  - kustomization: {name: apps}
  - commit:
      small.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: small, namespace: app}, spec: {size: 2}}
      large.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: large, namespace: app}, spec: {size: 9}}
  - reconcile: apps
  - commit:
      large.yaml: null
  - reconcile: apps
  - expect:
      id: as-in-git
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [CustomResourceDefinition/widgets.example.com, Widget/app/small]}
      gone: [Widget/app/large]
      cel: {object: Widget/app/small, rule: self.spec.size == 2}
