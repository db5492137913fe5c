format: 2
title: An object that moves to another version of its API is the same object
tags: [prune, control]
namespaces: [app]
steps:
  - commit:
      scaler.yaml: |
        apiVersion: autoscaling/${VERSION}
        kind: HorizontalPodAutoscaler
        metadata: {name: web, namespace: app}
        spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {VERSION: v1}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {VERSION: v2}}}}
  - expect: {id: kept, kustomization: apps, reason: ReconciliationSucceeded, survives: [HorizontalPodAutoscaler/app/web]}
  - expect: {id: version-recorded, fields: {Kustomization/flux-system/apps: {/status/inventory/entries/0/v: v2}}}

  - commit: {scaler.yaml: null, README.md: Nothing.}
  - reconcile: apps
  - expect: {id: pruned, kustomization: apps, inventory: {is: []}, gone: [HorizontalPodAutoscaler/app/web]}
