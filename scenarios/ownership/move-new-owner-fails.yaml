format: 2
title: An object that moves between Kustomizations survives when the new one reconciles first, and fails
links: [https://github.com/fluxcd/kustomize-controller/issues/338]
tags: [ownership, prune]
known:
  - fails: [moved-survives, no-wrong-delete]
    why: A Kustomization prunes without asking whether another declares the object.
defence: "Move in two commits: add it to the new Kustomization, and remove it from the old once that has adopted it."
namespaces: [app]
steps:
  - use: {file: _move.yaml}
  - inject: {name: outage, api: {verb: apply, object: ConfigMap/app/moved, times: 1, respond: 500}}
  - reconcile: b
  - expect: {id: not-adopted, kustomization: b, reason: ReconciliationFailed}
  - reconcile: a
  - reconcile: b
  - expect: {id: moved-survives, survives: [ConfigMap/app/moved]}
