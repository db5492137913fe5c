format: 2
title: An object that is only applied if not present is still pruned
links: [https://github.com/fluxcd/kustomize-controller/issues/1651]
tags: [inventory, prune]
known:
  - kustomize: "<1.8.5"
    fails: [pruned, no-orphan]
    why: An object that a reconcile skips drops out of the inventory.
    through: [ssa-if-not-present]
defence: Upgrade to v1.8.5.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/seed.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: seed, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}, data: {by: git}}
  - reconcile: apps
  - patch: {object: ConfigMap/app/seed, merge: {data: {by: person}}}
  - reconcile: apps
  - expect: {id: left-alone, cel: {object: ConfigMap/app/seed, rule: self.data.by == 'person'}}

  - commit: {apps/seed.yaml: null}
  - reconcile: apps
  - expect: {id: pruned, gone: [ConfigMap/app/seed]}
