format: 2
title: A ClusterRole that Flux is told to leave alone does not hold up the other objects
tags: [apply]
known:
  - fails: [others-applied]
    why: Flux applies ClusterRoles, Namespaces and CRDs first, and then waits for all of them, also for one that it has skipped.
    through: [cluster-role, reconcile-disabled|ssa-ignore]
defence: Take the object out of git until it exists.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/added.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: added, namespace: app}}
      apps/role.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: paused, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}
  - reconcile: apps
  - expect: {id: others-applied, kustomization: apps, reason: ReconciliationSucceeded, exists: [ConfigMap/app/added]}
  - expect: {id: not-created, gone: [ClusterRole/paused]}

  - commit: {apps/role.yaml: null}
  - reconcile: apps
  - expect: {id: recovered, kustomization: apps, reason: ReconciliationSucceeded, exists: [ConfigMap/app/added]}
