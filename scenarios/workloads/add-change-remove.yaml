format: 2
title: Objects are added, changed and removed over three commits
tags: [workload, apply, prune]
namespaces: [app]
steps:
  - commit:
      kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}, data: {edition: first}}
      old.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: app}}
  - kustomization: {name: apps}
  - commit:
      kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}, data: {edition: second}}
      trial.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: trial, namespace: app}}
      new.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: app}}
      old.yaml: null
  - reconcile: apps
  - commit:
      trial.yaml: null
  - reconcile: apps
  - expect:
      id: as-in-git
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/kept, ConfigMap/app/new]}
      gone: [ConfigMap/app/old, ConfigMap/app/trial]
      survives: [ConfigMap/app/kept, ConfigMap/app/new]
      cel: {object: ConfigMap/app/kept, rule: self.data.edition == 'second'}
