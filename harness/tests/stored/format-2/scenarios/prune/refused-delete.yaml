format: 2
title: An object whose delete is refused stays in the inventory and is pruned later
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, admission]
known:
  - kustomize: "<1.9.0"
    fails: [still-tracked, pruned-after-lift, no-orphan]
    why: The inventory advances before the prune succeeds.
namespaces: [app]
steps:
  - commit:
      apps/zones.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app-1a, namespace: app}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app-1b, namespace: app}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app-1c, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps}}

  - inject:
      name: block
      denyDelete: {objects: [ConfigMap/app/app-1*], via: policy}
  - commit:
      apps/zones.yaml: null
      apps/flat.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app-flat, namespace: app}}
  - reconcile: apps
  - expect: {id: refusal-reported, kustomization: apps, reason: PruneFailed}
  - expect:
      id: still-tracked
      kustomization: apps
      inventory:
        has: [ConfigMap/app/app-1a, ConfigMap/app/app-1b, ConfigMap/app/app-1c]

  - lift: block
  - reconcile: apps
  - expect:
      id: pruned-after-lift
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/app-flat]}
      gone: [ConfigMap/app/app-1a, ConfigMap/app/app-1b, ConfigMap/app/app-1c]
      survives: [ConfigMap/app/app-flat]
