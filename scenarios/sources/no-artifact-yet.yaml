format: 2
title: A Kustomization that is pointed at a source without an artifact, or at a missing one, prunes nothing
tags: [sources, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - source: {name: empty, spec: {ref: {branch: unborn}}}
  - kustomization: {name: apps, spec: {path: ./apps, sourceRef: {kind: GitRepository, name: empty}}}
  - expect: {id: waits-for-the-artifact, kustomization: apps, reason: ArtifactFailed}
  - kustomization: {name: apps, spec: {path: ./apps, sourceRef: {kind: OCIRepository, name: absent}}}
  - expect: {id: waits-for-the-oci-repository, kustomization: apps, reason: ArtifactFailed, message: {has: [absent]}}
  - kustomization: {name: apps, spec: {path: ./apps, sourceRef: {kind: Bucket, name: no-bucket}}}
  - expect: {id: waits-for-the-bucket, kustomization: apps, reason: ArtifactFailed, message: {has: [no-bucket]}}
  - apply: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: Bucket
      metadata: {name: no-bucket, namespace: flux-system}
      spec: {suspend: true, interval: 24h, endpoint: example.invalid, bucketName: manifests}
  - reconcile: apps
  - expect: {id: waits-for-its-artifact, kustomization: apps, reason: ArtifactFailed, message: {lacks: [no-bucket]}}

  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: {id: nothing-pruned, kustomization: apps, reason: ReconciliationSucceeded, survives: [ConfigMap/app/kept, ConfigMap/app/stale]}
