format: 2
title: "An object is put under `ssa: Ignore`, edited by a person, and taken back"
tags: [workload, apply]
namespaces: [app]
steps:
  - commit:
      tuned.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: tuned, namespace: app}, data: {by: git}}
  - kustomization: {name: apps}
  - commit:
      tuned.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: tuned, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}
        data: {by: git}
  - reconcile: apps
  - patch: {object: ConfigMap/app/tuned, merge: {data: {by: person}}}
  - reconcile: apps
  - expect: {id: left-alone, cel: {object: ConfigMap/app/tuned, rule: self.data.by == 'person'}}
  - commit:
      tuned.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: tuned, namespace: app}, data: {by: git}}
  - reconcile: apps
  - expect:
      id: taken-back
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/tuned]}
      survives: [ConfigMap/app/tuned]
      cel: {object: ConfigMap/app/tuned, rule: self.data.by == 'git'}
