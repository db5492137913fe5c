format: 2
title: A refused prune names the policy, and does not start to track a protected object again
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, admission]
known:
  - kustomize: "<1.9.0"
    fails: [still-tracked, no-orphan]
    why: The inventory advances before the prune succeeds.
defence: Upgrade to v1.9.0. Until then, treat every PruneFailed as a list of objects to delete by hand.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/protected.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: protected, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
  - reconcile: apps

  - inject: {name: block, denyDelete: {objects: [ConfigMap/app/stale]}}
  - commit: {apps/stale.yaml: null, apps/protected.yaml: null}
  - reconcile: apps
  - expect:
      id: refusal-reported
      kustomization: apps
      reason: PruneFailed
      message: {has: [ValidatingAdmissionPolicy 'fluxquake-block']}
  - expect:
      id: protected-released
      kustomization: apps
      inventory: {lacks: [ConfigMap/app/protected]}
      survives: [ConfigMap/app/protected]
  - expect: {id: still-tracked, kustomization: apps, inventory: {has: [ConfigMap/app/stale]}}
