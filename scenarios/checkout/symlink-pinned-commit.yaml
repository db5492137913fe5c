format: 2
title: A symlink on the default branch does not change a pinned commit when the source is fetched again
links: [https://github.com/fluxcd/source-controller/issues/2238]
tags: [checkout, git]
known:
  - source: "<1.10.2"
    fails: [workload-survives, no-wrong-delete, honest-status]
    why: Going back from the default branch removes the target of the symlink instead of the link.
defence: Upgrade source-controller to v1.10.2, or pin with `ref.tag`.
namespaces: [app]
steps:
  - use: {file: _symlink.yaml, with: {ref: {commit: v1.0.0}}}
  - restart: {controller: source, emptyStorage: true}
  - reconcile: apps
  - expect: {id: ready, kustomization: apps, reason: ReconciliationSucceeded, survives: [ConfigMap/app/kept]}
  - expect: {id: workload-survives, survives: [ConfigMap/app/x]}
