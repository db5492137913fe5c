format: 2
title: A Kustomization does not prune what one of the same name in another namespace has taken over
tags: [ownership, control]
namespaces: [app, team]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/stale.yaml: null
      team/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - kustomization: {name: team/apps, spec: {path: ./team}}
  - reconcile: apps
  - expect: {id: not-pruned, kustomization: apps, inventory: {is: [ConfigMap/app/kept]}, survives: [ConfigMap/app/stale]}
