format: 2
title: A prune that fails is tried again after `retryInterval`, even if its object went between the read and the delete
tags: [prune]
needs: {kustomize: ">=1.9.0"}
retryDelay: 1h
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - inject: {name: blip, api: {verb: delete, object: ConfigMap/app/stale, times: 2, respond: 500}}
  - kustomization: {name: apps, spec: {path: ./apps, retryInterval: 1s}}
  - until: {kustomization: apps, reason: ReconciliationSucceeded, gone: [ConfigMap/app/stale]}

  - inject: {name: slow, api: {verb: delete, object: ConfigMap/app/kept, action: hold}}
  - commit: {apps/kept.yaml: null, apps/README.md: Nothing.}
  - reconcile: apps
  - delete: ConfigMap/app/kept
  - lift: slow
  - until: {kustomization: apps, reason: ReconciliationSucceeded}
  - expect: {id: forgotten, kustomization: apps, inventory: {is: []}}
