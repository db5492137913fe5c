format: 2
title: A source that appears, or returns to an earlier revision, wakes its Kustomization however the last reconcile ended
tags: [sources, control]
namespaces: [app]
steps:
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: first}}"}
  - tag: v1
  - commit:
      a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: second}}"
      b.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}}"
  - tag: good
  - commit: {b.yaml: "kind: ["}
  - tag: unbuildable
  - commit: {b.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: B, namespace: app}}"}
  - tag: invalid
  - kustomization: {name: apps, spec: {sourceRef: {kind: GitRepository, name: shared, namespace: app}}}
  - source: {name: app/shared, spec: {ref: {tag: v1}}}
  - until: {exists: [ConfigMap/app/a]}
  - use: {file: _there-and-back.yaml, with: {tag: good, reason: ReconciliationSucceeded}}
  - use: {file: _there-and-back.yaml, with: {tag: unbuildable, reason: BuildFailed}}
  - use: {file: _there-and-back.yaml, with: {tag: invalid, reason: ReconciliationFailed}}
