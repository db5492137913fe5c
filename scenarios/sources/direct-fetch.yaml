format: 2
title: With DirectSourceFetch, each reconcile asks the API server for its source, and prunes nothing if that fails
links: [https://github.com/fluxcd/kustomize-controller/pull/1586]
tags: [api, sources]
needs: {kustomize: ">=1.8.0"}
retryDelay: 1h
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - restart: {controller: kustomize, featureGates: {DirectSourceFetch: true, ExternalArtifact: true}}
  - commit: {apps/stale.yaml: null}
  - use: {file: _unreadable.yaml, with: {id: oci, kind: OCIRepository}}
  - use: {file: _unreadable.yaml, with: {id: bucket, kind: Bucket}}
  - use: {file: _unreadable.yaml, with: {id: external, kind: ExternalArtifact}}
  - use: {file: _unreadable.yaml, with: {id: git, kind: GitRepository}}
  - lift: git-outage
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
