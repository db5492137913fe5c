format: 2
title: A suspended Kustomization heeds no commit, request or restart, until it is resumed
tags: [api, suspend]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: true}}}
  - commit:
      apps/stale.yaml: null
      apps/new.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: app}}
  - reconcile: apps
  - restart: {controller: kustomize}
  - reconcile: apps
  - expect: {id: unchanged, survives: [ConfigMap/app/stale], gone: [ConfigMap/app/new]}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: false}}}
  - expect: {id: resumed, exists: [ConfigMap/app/new], gone: [ConfigMap/app/stale]}
