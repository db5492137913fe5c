format: 2
title: The `targetNamespace` wins over an object's own, and a new one moves the object
tags: [api, build]
namespaces: [app, first, second]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - kustomization: {name: apps, spec: {targetNamespace: first}}
  - expect: {id: placed, kustomization: apps, inventory: {is: [ConfigMap/first/a]}}
  - kustomization: {name: apps, spec: {targetNamespace: absent}}
  - expect: {id: nothing-pruned, kustomization: apps, reason: ReconciliationFailed, survives: [ConfigMap/first/a]}
  - kustomization: {name: apps, spec: {targetNamespace: second}}
  - expect: {id: moved, exists: [ConfigMap/second/a], gone: [ConfigMap/first/a, ConfigMap/app/a]}
