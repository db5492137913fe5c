format: 2
title: A stale object that RBAC forbids to read stays in the inventory and is pruned later
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, rbac]
known:
  - kustomize: "<1.9.0"
    fails: [still-tracked, pruned, no-orphan]
    why: The inventory advances before the prune succeeds.
defence: Upgrade to v1.9.0. Until then, treat every PruneFailed as a list of objects to delete by hand.
namespaces: [app]
steps:
  - commit:
      kept.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: kept, namespace: app}}"
      stale.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}"
  - kustomization: {name: apps}
  # What stays is of another kind, so that only the prune meets the refusal.
  - inject: {name: block, revoke: {verb: get, kind: ConfigMap}}
  - commit: {stale.yaml: null}
  - reconcile: apps
  - expect:
      id: refusal-reported
      kustomization: apps
      reason: PruneFailed
      message: {has: [cannot get resource]}
      survives: [ConfigMap/app/stale]
  - expect: {id: still-tracked, kustomization: apps, inventory: {has: [ConfigMap/app/stale]}}

  - lift: block
  - reconcile: apps
  - expect:
      id: pruned
      kustomization: apps
      inventory: {is: [Secret/app/kept]}
      gone: [ConfigMap/app/stale]
      survives: [Secret/app/kept]
