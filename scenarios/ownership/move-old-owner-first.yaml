format: 2
title: An object that moves between Kustomizations survives when the old one reconciles first
links: [https://github.com/fluxcd/kustomize-controller/issues/338]
tags: [ownership, prune]
known:
  - fails: [moved-survives, no-wrong-delete]
    why: A Kustomization prunes without asking whether another declares the object.
    through: [move-old-owner-first]
defence: "Move in two commits: add it to the new Kustomization, and remove it from the old once that has adopted it."
namespaces: [app]
steps:
  - use: {file: _move.yaml}
  - reconcile: a
  - reconcile: b
  - expect: {id: in-b, kustomization: b, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/moved]}}
  - expect: {id: moved-survives, survives: [ConfigMap/app/moved]}
