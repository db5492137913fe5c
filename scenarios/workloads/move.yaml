format: 2
title: An object moves to another Kustomization, which adopts it before it leaves the first
tags: [workload, ownership]
namespaces: [app]
steps:
  - commit:
      a/own.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: of-a, namespace: app}}
      a/moved.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: moved, namespace: app}}
      b/own.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: of-b, namespace: app}}
  - kustomization: {name: a, spec: {path: ./a}}
  - kustomization: {name: b, spec: {path: ./b}}
  - commit:
      a/moved.yaml: null
      b/moved.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: moved, namespace: app}}
  - reconcile: b
  - reconcile: a
  - expect:
      id: released
      kustomization: a
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/of-a]}
  - expect:
      id: adopted
      kustomization: b
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/of-b, ConfigMap/app/moved]}
      survives: [ConfigMap/app/moved]
