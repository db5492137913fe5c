format: 2
title: "An object under `ssa: IfNotPresent` keeps what a person wrote"
tags: [workload, apply]
known:
  - kustomize: "<1.8.5"
    fails: [still-tracked]
    why: An object that a reconcile skips drops out of the inventory.
defence: Upgrade to v1.8.5.
namespaces: [app]
steps:
  - commit:
      seed.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: seed, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}
        data: {by: git}
  - kustomization: {name: apps}
  - patch: {object: ConfigMap/app/seed, merge: {data: {by: person}}}
  - commit:
      seed.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: seed, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}
        data: {by: a-later-commit}
  - reconcile: apps
  - expect:
      id: left-alone
      kustomization: apps
      reason: ReconciliationSucceeded
      cel: {object: ConfigMap/app/seed, rule: self.data.by == 'person'}
  - expect: {id: still-tracked, kustomization: apps, inventory: {is: [ConfigMap/app/seed]}}
