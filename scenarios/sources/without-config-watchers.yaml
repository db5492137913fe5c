format: 2
title: With DisableConfigWatchers, a labelled ConfigMap wakes nothing, and a Bucket, an ExternalArtifact or a commit still does
tags: [api, sources]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, featureGates: {DisableConfigWatchers: true, ExternalArtifact: true, CancelHealthCheckOnNewRevision: true}}
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {stage: '${STAGE:=none}'}}"}
  - kustomization:
      name: apps
      spec: {postBuild: {substitute: {UNUSED: value}, substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]}}
  # Dependencies are checked once there is an artifact, so the reason tells who has heard of one.
  - kustomization: {name: bucket, spec: {sourceRef: {kind: Bucket, name: store}, dependsOn: [{name: absent}]}}
  - kustomization: {name: external, spec: {sourceRef: {kind: ExternalArtifact, name: store}, dependsOn: [{name: absent}]}}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {STAGE: live}}
      ---
      {apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: store, namespace: flux-system}, spec: {}}
      ---
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: Bucket
      metadata: {name: store, namespace: flux-system}
      spec: {suspend: true, interval: 24h, endpoint: example.invalid, bucketName: manifests}
  - status:
      object: Bucket/flux-system/store
      merge: &artifact
        artifact:
          revision: sha256:1111111111111111111111111111111111111111111111111111111111111111
          digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
          lastUpdateTime: "2026-01-01T00:00:00Z"
          path: store.tar.gz
          url: http://example.invalid/store.tar.gz
  - until: {kustomization: bucket, reason: DependencyNotReady}
  - status: {object: ExternalArtifact/flux-system/store, merge: *artifact}
  - until: {kustomization: external, reason: DependencyNotReady}
  - expect: {id: not-woken, fields: {ConfigMap/app/a: {/data/stage: none}}}

  - commit: {README.md: A new revision.}
  - run: {command: [flux, reconcile, source, git, apps]}
  - expect: {id: woken-by-a-commit, fields: {ConfigMap/app/a: {/data/stage: live}}}
