format: 2
title: An object that moves between Kustomizations survives when the new one reconciles first
links: [https://github.com/fluxcd/kustomize-controller/issues/338]
tags: [ownership, prune, control]
namespaces: [app]
steps:
  - use: {file: _move.yaml}
  - reconcile: b
  - reconcile: a
  - expect: {id: in-b, kustomization: b, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/moved]}}
  - expect: {id: moved-survives, survives: [ConfigMap/app/moved]}
