format: 2
title: A TTL excuses a Job only for being gone, and excuses no other Job
links: [https://github.com/fluxcd/kustomize-controller/issues/1578]
tags: [health, job]
needs: {kustomize: ">=1.9.0"}
namespaces: [app, other]
steps:
  # Another controller manages them, so that Kubernetes leaves their status to the scenario.
  - commit:
      jobs.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &job
            apiVersion: batch/v1
            kind: Job
            metadata: {name: migrate, namespace: app}
            spec:
              managedBy: example.com/scenario
              ttlSecondsAfterFinished: 2000000000
              template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: example.invalid/migrate}]}}
          - {<<: *job, metadata: {name: seed, namespace: app}}
  - detach: apps
  - kustomization:
      name: apps
      spec:
        timeout: 1m
        healthChecks:
          - &migrate {apiVersion: batch/v1, kind: Job, name: migrate, namespace: app}
          - {apiVersion: batch/v1, kind: Job, name: seed, namespace: app}
  - expect: {id: waits-while-they-run, kustomization: apps, reason: Progressing}
  - run: {command: [kubectl, delete, jobs, --all, --namespace=app]}
  - join: apps
  - expect: {id: gone-is-done, kustomization: apps, reason: ReconciliationSucceeded}

  - kustomization: {name: apps}
  - status:
      object: Job/app/migrate
      merge:
        startTime: "2026-01-01T00:00:00Z"
        failed: 1
        conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]
  - kustomization: {name: apps, spec: {timeout: 1m, healthChecks: [*migrate]}}
  - expect: {id: failed-is-not-done, kustomization: apps, reason: HealthCheckFailed, message: {has: [Job/app/migrate]}}

  # Git declares the namesake without a TTL, and leaves it to someone else to create.
  - commit:
      other.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, namespace: other, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: example.invalid/migrate}]}}}
  - detach: apps
  - kustomization: {name: apps, spec: {timeout: 1m, healthChecks: [{apiVersion: batch/v1, kind: Job, name: migrate, namespace: other}]}}
  - expect: {id: missing-namesake-is-waited-for, kustomization: apps, reason: Progressing}
  - apply: |
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate, namespace: other}
      spec:
        managedBy: example.com/scenario
        template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: example.invalid/migrate}]}}
  - status:
      object: Job/other/migrate
      merge:
        startTime: "2026-01-01T00:00:00Z"
        completionTime: "2026-01-01T00:01:00Z"
        succeeded: 1
        conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
  - join: apps
  - expect: {id: namesake-completes, kustomization: apps, reason: ReconciliationSucceeded}
