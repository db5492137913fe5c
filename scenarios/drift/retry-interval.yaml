format: 2
title: A reconcile that failed is tried again after `retryInterval`
tags: [api, drift]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - inject: {name: blip, api: {verb: apply, object: ConfigMap/app/a, times: 1, respond: 500}}
  - kustomization: {name: apps, spec: {retryInterval: 1s}}
  - until: {kustomization: apps, reason: ReconciliationSucceeded}
  - expect: {id: applied, exists: [ConfigMap/app/a]}
