format: 2
title: A symlink on the default branch does not change a pinned tag
links: [https://github.com/fluxcd/source-controller/issues/2238]
tags: [checkout, git, defence]
namespaces: [app]
steps:
  - use: {file: _symlink.yaml, with: {ref: {tag: v1.0.0}}}
  - restart: {controller: source, emptyStorage: true}
  - reconcile: apps
  - expect: {id: ready, kustomization: apps, reason: ReconciliationSucceeded, survives: [ConfigMap/app/kept]}
  - expect: {id: workload-survives, survives: [ConfigMap/app/x]}
