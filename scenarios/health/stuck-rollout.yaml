format: 2
title: A rollout that exceeds its deadline fails the health check
tags: [health, control]
namespaces: [app]
steps:
  - commit:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          progressDeadlineSeconds: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              nodeSelector: {example.com/no-such: node}
              containers: [{name: web, image: example.invalid/web}]
  - kustomization: {name: apps}
  - expect: {id: ready-without-checks, kustomization: apps, reason: ReconciliationSucceeded}
  # Where pods run, Kubernetes comes to the same status by itself.
  - status:
      object: Deployment/app/web
      merge:
        observedGeneration: 1
        conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]
  - until: {status: {Deployment/app/web: Failed}}
  - kustomization:
      name: apps
      spec: {timeout: 1m, healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: app, name: web}]}
  - expect:
      id: both-fail
      kustomization: apps
      reason: HealthCheckFailed
      message: {has: ["Deployment/app/web status: 'Failed'"]}
      status: {Deployment/app/web: Failed}
