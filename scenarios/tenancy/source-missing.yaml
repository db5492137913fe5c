format: 2
title: A source that is missing, or of a kind that is turned off, prunes nothing
tags: [api, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: needs-its-source
        spec: {path: ./apps, sourceRef: {kind: GitRepository, name: absent}}
        reason: ArtifactFailed
        cause: absent
  - use:
      file: ../_shared/refused.yaml
      with:
        id: kind-is-off
        spec: {path: ./apps, sourceRef: {kind: ExternalArtifact, name: absent}}
        reason: AccessDenied
        cause: ExternalArtifact
  - restart: {controller: kustomize, featureGates: {ExternalArtifact: true}}
  - reconcile: apps
  - expect: {id: kind-is-on, kustomization: apps, reason: ArtifactFailed, survives: [ConfigMap/app/stale]}
  - apply: |
      {apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: absent, namespace: flux-system}, spec: {}}
  - reconcile: apps
  - expect: {id: waits-for-its-artifact, kustomization: apps, reason: ArtifactFailed, survives: [ConfigMap/app/stale]}
