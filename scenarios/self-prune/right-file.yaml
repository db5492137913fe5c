format: 2
title: A kustomization.yaml that lists flux-system prunes nothing
tags: [self-prune, control]
steps:
  - use:
      file: _bootstrapped.yaml
      with: {class: standard, namespace-annotations: {}, claim-annotations: {}}
  - inject: {name: no-delete, fires: never, api: {verb: delete, respond: 500}}
  - commit: {clusters/staging/kustomization.yaml: "resources: [flux-system, apps.yaml]"}
  - reconcile: flux-system
  - expect:
      id: flux-survives
      kustomization: flux-system
      reason: ReconciliationSucceeded
      survives: [Deployment/flux-system/kustomize-controller]
