format: 2
title: A rollout that upgrades the controller in the middle of a prune leaves nothing behind
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, upgrade, control]
needs: {pods: true}
namespaces: [app]
steps:
  - restart: {controller: kustomize, version: v1.10.1}
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: slow-delete, api: {verb: delete, object: ConfigMap/app/stale, times: 1, action: hold}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: mid-prune, kustomization: apps, reason: Progressing, survives: [ConfigMap/app/stale]}

  # The flag changes the pod's template even if the version under test is v1.10.1.
  - restart: {controller: kustomize, version: tested, flags: [--concurrent=2]}
  - wait: {id: rolled-out, objects: [Deployment/flux-system/kustomize-controller], timeout: 1m}
  - use: {file: ../_shared/pruned.yaml}
