format: 2
title: A reconcile that failed is tried again after `retryInterval`, whatever failed and at whichever revision
tags: [api, drift]
retryDelay: 1h
namespaces: [app]
steps:
  # Flux's other timers are out of the way, and it does not watch these ConfigMaps.
  - restart: {controller: kustomize, flags: [--requeue-dependency=1h]}
  - commit:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: a
          namespace: app
          labels:
            state: ${STATE}
  - apply: &broken |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: build, namespace: flux-system}, data: {STATE: "["}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: apply, namespace: flux-system}, data: {STATE: not a label}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: health, namespace: flux-system}, data: {STATE: down}}
  - source: {name: apps}
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: build, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: &spec {interval: 24h, retryInterval: 1s, prune: true, sourceRef: {kind: GitRepository, name: apps}}
            namePrefix: build-
            postBuild: {substituteFrom: [{kind: ConfigMap, name: build}]}
        - <<: *kustomization
          metadata: {name: variables, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: variables-, postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}}
        - <<: *kustomization
          metadata: {name: apply, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: apply-, postBuild: {substituteFrom: [{kind: ConfigMap, name: apply}]}}
        - <<: *kustomization
          metadata: {name: health, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: health-
            postBuild: {substituteFrom: [{kind: ConfigMap, name: health}]}
            wait: true
            healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, failed: metadata.labels.state == 'down', current: metadata.labels.state == 'up'}]
  - until: &failing {status: {Kustomization/flux-system/*: InProgress}}
  - apply: &mended |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: build, namespace: flux-system}, data: {STATE: up}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: variables, namespace: flux-system}, data: {STATE: up}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: apply, namespace: flux-system}, data: {STATE: up}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: health, namespace: flux-system}, data: {STATE: up}}
  - until: &ready {status: {Kustomization/flux-system/*: Current}}

  # The same at a revision that has been applied.
  - apply: *broken
  - delete: ConfigMap/flux-system/variables
  - reconcileAll: {}
  - until: *failing
  - apply: *mended
  - until: *ready

  # The same at a new revision.
  - apply: *broken
  - delete: ConfigMap/flux-system/variables
  - commit: {README.md: Another revision.}
  - reconcileAll: {}
  - until: *failing
  - apply: *mended
  - until: *ready
  - expect: {id: applied, fields: {ConfigMap/app/*-a: {/metadata/labels/state: up}}}

  - inject: {name: blip, api: {verb: apply, object: ConfigMap/app/build-a, times: 3, respond: 500}}
  - delete: ConfigMap/app/build-a
  - reconcile: build
  - until: {exists: [ConfigMap/app/build-a]}

  # A source without an artifact wakes nothing, so only a retry can find that it has appeared.
  - patch: {object: Kustomization/flux-system/build, merge: {spec: {sourceRef: {kind: Bucket, name: no-bucket}}}}
  - until: {kustomization: build, reason: ArtifactFailed, message: {has: [no-bucket]}}
  - apply: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: Bucket
      metadata: {name: no-bucket, namespace: flux-system}
      spec: {suspend: true, interval: 24h, endpoint: example.invalid, bucketName: manifests}
  - until: {kustomization: build, reason: ArtifactFailed, message: {lacks: [no-bucket]}}
  - patch: {object: Kustomization/flux-system/build, merge: {spec: {sourceRef: {kind: GitRepository, name: apps}}}}
  - until: *ready
