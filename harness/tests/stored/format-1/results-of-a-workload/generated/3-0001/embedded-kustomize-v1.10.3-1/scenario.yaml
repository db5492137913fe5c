format: 2
title: Flux does as documented with force-annotation, immutable, subfolder and 17 more
namespaces: [app]
tags: [generated, force-annotation, immutable, subfolder, kustomization-file, named-ref, missing-component, patch, by-namespace, inline-variables, substring, force, deletion-delete, wait, health-expression, intervals, change, remove, delete, unhealthy, missing-path]
steps:
  - commit:
      apps/base/core/subject.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: subject, annotations: {edition: first, kustomize.toolkit.fluxcd.io/force: enabled, tier: "is-${TIER:1:2}"}, namespace: app}, data: {edition: first}, immutable: true}
      apps/kustomization.yaml: |
        {resources: [base/core/subject.yaml, passed-over.yaml, probe.yaml]}
      apps/other.YAML: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: no-manifest, namespace: app}}
      apps/passed-over.yaml: |
        {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: passed-over, annotations: {edition: first}, namespace: default}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}}
      apps/probe.yaml: |
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: probe, namespace: app}, spec: {maxUnavailable: 1}}
  - tag: v1.0.0
  - source: {name: apps, spec: {ref: {name: refs/tags/v1.0.0}}}
  - kustomization:
      name: apps
      spec:
        components: [../parts/absent]
        deletionPolicy: Delete
        force: true
        healthCheckExprs: [{apiVersion: policy/v1, kind: PodDisruptionBudget, current: "true", failed: "has(status.conditions) && status.conditions.exists(it, it.type == 'Broken')", inProgress: "has(status.conditions) && status.conditions.exists(it, it.type == 'Busy')"}]
        ignoreMissingComponents: true
        interval: 12h
        patches: [{patch: "{apiVersion: v1, kind: Any, metadata: {name: any, annotations: {patched: by-flux}}}", target: {namespace: app}}]
        path: ./apps
        postBuild: {substitute: {TIER: green}}
        retryInterval: 6h
        timeout: 10m
        wait: true
  - expect:
      id: at-first
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        ConfigMap/app/subject:
          /metadata/annotations/edition: first
          /metadata/annotations/patched: by-flux
          /metadata/annotations/tier: is-re
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: first, /metadata/annotations/patched: null}
      inventory: {is: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      survives: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - commit:
      apps/base/core/subject.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: subject, annotations: {edition: second, kustomize.toolkit.fluxcd.io/force: enabled, tier: "is-${TIER:1:2}"}, namespace: app}, data: {edition: second}, immutable: true}
      apps/passed-over.yaml: |
        {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: passed-over, annotations: {edition: second}, namespace: default}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}}
  - tag: v1.0.1
  - source: {name: apps, spec: {ref: {name: refs/tags/v1.0.1}}}
  - expect:
      id: after-change
      kustomization: apps
      reason: ReconciliationSucceeded
      exists: [ConfigMap/app/subject]
      fields:
        ConfigMap/app/subject:
          /metadata/annotations/edition: second
          /metadata/annotations/patched: by-flux
          /metadata/annotations/tier: is-re
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: second, /metadata/annotations/patched: null}
      inventory: {is: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      survives: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - status:
      object: PodDisruptionBudget/app/probe
      merge:
        conditions: [{reason: Test, lastTransitionTime: "2025-01-01T00:00:00Z", message: "", status: "True", type: Broken}]
  - reconcile: apps
  - expect:
      id: while-unhealthy
      kustomization: apps
      reason: HealthCheckFailed
      exists: [ConfigMap/app/subject]
      fields:
        ConfigMap/app/subject:
          /metadata/annotations/edition: second
          /metadata/annotations/patched: by-flux
          /metadata/annotations/tier: is-re
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: second, /metadata/annotations/patched: null}
      inventory: {is: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      survives: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - status: {object: PodDisruptionBudget/app/probe, merge: {conditions: []}}
  - reconcile: apps
  - expect:
      id: after-unhealthy
      kustomization: apps
      reason: ReconciliationSucceeded
      exists: [ConfigMap/app/subject]
      fields:
        ConfigMap/app/subject:
          /metadata/annotations/edition: second
          /metadata/annotations/patched: by-flux
          /metadata/annotations/tier: is-re
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: second, /metadata/annotations/patched: null}
      inventory: {is: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      survives: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - kustomization:
      name: apps
      spec:
        components: [../parts/absent]
        deletionPolicy: Delete
        force: true
        healthCheckExprs: [{apiVersion: policy/v1, kind: PodDisruptionBudget, current: "true", failed: "has(status.conditions) && status.conditions.exists(it, it.type == 'Broken')", inProgress: "has(status.conditions) && status.conditions.exists(it, it.type == 'Busy')"}]
        ignoreMissingComponents: true
        interval: 12h
        patches: [{patch: "{apiVersion: v1, kind: Any, metadata: {name: any, annotations: {patched: by-flux}}}", target: {namespace: app}}]
        path: ./absent
        postBuild: {substitute: {TIER: green}}
        retryInterval: 6h
        timeout: 10m
        wait: true
  - expect:
      id: while-missing-path
      kustomization: apps
      reason: ArtifactFailed
      exists: [ConfigMap/app/subject]
      fields:
        ConfigMap/app/subject:
          /metadata/annotations/edition: second
          /metadata/annotations/patched: by-flux
          /metadata/annotations/tier: is-re
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: second, /metadata/annotations/patched: null}
      inventory: {is: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      message: {has: [absent]}
      survives: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - commit:
      apps/base/core/subject.yaml: null
      apps/kustomization.yaml: |
        {resources: [passed-over.yaml, probe.yaml]}
  - tag: v1.0.2
  - source: {name: apps, spec: {ref: {name: refs/tags/v1.0.2}}}
  - expect:
      id: after-remove
      kustomization: apps
      reason: ArtifactFailed
      exists: [ConfigMap/app/subject]
      fields:
        ConfigMap/app/subject:
          /metadata/annotations/edition: second
          /metadata/annotations/patched: by-flux
          /metadata/annotations/tier: is-re
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: second, /metadata/annotations/patched: null}
      inventory: {is: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      message: {has: [absent]}
      survives: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - kustomization:
      name: apps
      spec:
        components: [../parts/absent]
        deletionPolicy: Delete
        force: true
        healthCheckExprs: [{apiVersion: policy/v1, kind: PodDisruptionBudget, current: "true", failed: "has(status.conditions) && status.conditions.exists(it, it.type == 'Broken')", inProgress: "has(status.conditions) && status.conditions.exists(it, it.type == 'Busy')"}]
        ignoreMissingComponents: true
        interval: 12h
        patches: [{patch: "{apiVersion: v1, kind: Any, metadata: {name: any, annotations: {patched: by-flux}}}", target: {namespace: app}}]
        path: ./apps
        postBuild: {substitute: {TIER: green}}
        retryInterval: 6h
        timeout: 10m
        wait: true
  - expect:
      id: after-missing-path
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        HorizontalPodAutoscaler/default/passed-over: {/metadata/annotations/edition: second, /metadata/annotations/patched: null}
      gone: [ConfigMap/app/subject]
      inventory: {is: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]}
      survives: [HorizontalPodAutoscaler/default/passed-over, PodDisruptionBudget/app/probe]
  - delete: Kustomization/flux-system/apps
  - expect:
      id: after-delete
      gone: [ConfigMap/app/subject, HorizontalPodAutoscaler/default/passed-over, Kustomization/flux-system/apps, PodDisruptionBudget/app/probe]
