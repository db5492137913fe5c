format: 2
title: Force replaces an unprotected object whose immutable field changes
tags: [force, control]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, immutable: true, data: {v: one}}
  - kustomization: {name: apps, spec: {force: true}}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, immutable: true, data: {v: two}}
  - reconcile: apps
  - expect: {id: replaced, cel: {object: ConfigMap/app/a, rule: self.data.v == 'two'}}
