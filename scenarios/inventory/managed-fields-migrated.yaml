format: 2
title: With MigrateAPIVersion, the managed fields of an object move to the version that git has
links: [https://github.com/fluxcd/flux2/issues/5715]
tags: [api, apply]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - commit:
      scaler.yaml: |
        apiVersion: autoscaling/${VERSION}
        kind: HorizontalPodAutoscaler
        metadata: {name: web, namespace: app}
        spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {VERSION: v1}}}}
  - apply:
      fieldManager: operator
      manifests: "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: app, labels: {by: operator}}}"
  - run: {command: [kubectl, annotate, horizontalpodautoscalers.v1.autoscaling, web, --namespace=app, --field-manager=dashboard, by=dashboard]}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {VERSION: v2}}}}
  - run:
      id: left-by-default
      command: &versions [kubectl, get, hpa, web, --namespace=app, "--output=jsonpath={.metadata.managedFields[*].apiVersion}"]
      output: {has: [autoscaling/v1]}
  - restart: {controller: kustomize, featureGates: {MigrateAPIVersion: true}}
  - run: {id: migrated, command: *versions, output: {has: [autoscaling/v2], lacks: [autoscaling/v1]}}
  - expect: {id: kept, kustomization: apps, reason: ReconciliationSucceeded, survives: [HorizontalPodAutoscaler/app/web]}
