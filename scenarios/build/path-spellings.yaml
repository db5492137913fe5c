format: 2
title: A path means the same folder however it is spelt, and never leaves the artifact
tags: [api, build, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/notes.txt: "kind: [", other/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: app}}"}
  - kustomization: {name: apps, spec: {path: /apps/}}
  - expect: &same {id: absolute, kustomization: apps, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}}
  - kustomization: {name: apps, spec: {path: other/../apps}}
  - expect: {<<: *same, id: roundabout}
  - kustomization: {name: apps, spec: {path: ../../apps}}
  - expect: {<<: *same, id: above-the-root}
  - use: {file: ../_shared/refused.yaml, with: {id: a-file, spec: {path: ./apps/kept.yaml}, reason: BuildFailed, cause: kept.yaml}}
