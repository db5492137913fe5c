format: 2
title: A controller with `--watch-all-namespaces` reconciles only the objects in its own namespace
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - commit:
      team/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: team}}
  - use: {file: ../_shared/synced.yaml}
  - source: {name: team/apps}
  - restart: {controller: kustomize, flags: [--watch-all-namespaces=false]}
  - restart: {controller: source, flags: [--watch-all-namespaces=false]}
  - kustomization: {name: team/apps, spec: {path: ./team}}
  - expect: {id: not-applied, gone: [ConfigMap/team/a]}
  - source: {name: team/other}
  - expect: {id: not-fetched, cel: {object: GitRepository/team/other, rule: "!has(self.status.artifact)"}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
