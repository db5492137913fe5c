format: 2
title: A source in another namespace is used, unless a flag forbids that
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      apps/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - source: {name: team/shared}
  - kustomization: {name: apps, spec: {path: ./apps, sourceRef: {kind: GitRepository, namespace: team, name: shared}}}
  - commit: {README.md: A new revision wakes it there too.}
  - reconcile: apps
  - expect: {id: allowed, kustomization: apps, reason: ReconciliationSucceeded}
  - restart: {controller: kustomize, flags: [--no-cross-namespace-refs=true]}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: forbidden, kustomization: apps, reason: AccessDenied, survives: [ConfigMap/app/stale]}
