format: 2
title: A custom kind named Job is applied as it is written, and is neither waited for nor excused as a Job of Kubernetes is
tags: [apply, health, job]
namespaces: [app]
steps:
  - commit:
      crd.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: jobs.batch.example.com}
        spec:
          group: batch.example.com
          scope: Namespaced
          names: {kind: Job, plural: jobs}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
      jobs.yaml: |
        apiVersion: batch.example.com/v1
        kind: Job
        metadata: {name: train, namespace: app}
        spec: {queue: default, template: {spec: {containers: [{name: train, ports: [{containerPort: 80}]}]}}}
        ---
        apiVersion: batch.example.com/v1
        kind: Job
        metadata: {name: by-hand, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}
        spec: {ttlSecondsAfterFinished: 0}
  - kustomization:
      name: apps
      spec: {timeout: 30s, healthChecks: [{apiVersion: batch.example.com/v1, kind: Job, name: train, namespace: app}]}
  - expect:
      id: healthy-without-completing
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        Job.batch.example.com/app/train: {/spec: {queue: default, template: {spec: {containers: [{name: train, ports: [{containerPort: 80}]}]}}}}

  - detach: apps
  - kustomization:
      name: apps
      spec: {timeout: 1m, healthChecks: [{apiVersion: batch.example.com/v1, kind: Job, name: by-hand, namespace: app}]}
  - expect: {id: missing-despite-a-ttl, kustomization: apps, reason: Progressing}
  - apply: |
      {apiVersion: batch.example.com/v1, kind: Job, metadata: {name: by-hand, namespace: app}, spec: {ttlSecondsAfterFinished: 0}}
  - join: apps
  - expect: {id: healthy-once-there, kustomization: apps, reason: ReconciliationSucceeded}
