format: 2
title: A controller with `--watch-label-selector` reconciles only the objects with its label
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - commit:
      team/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: team}}
  - use: {file: ../_shared/synced.yaml}
  - source: {name: team/apps}
  - patch: {object: Kustomization/flux-system/apps, merge: {metadata: {labels: {shard: a}}}}
  - patch: {object: GitRepository/flux-system/apps, merge: {metadata: {labels: {shard: a}}}}
  - restart: {controller: kustomize, flags: [--watch-label-selector=shard=a]}
  - restart: {controller: source, flags: [--watch-label-selector=shard=a]}
  - kustomization: {name: team/apps, spec: {path: ./team}}
  - expect: {id: not-applied, gone: [ConfigMap/team/a]}
  - source: {name: team/other}
  - expect: {id: not-fetched, cel: {object: GitRepository/team/other, rule: "!has(self.status.artifact)"}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
