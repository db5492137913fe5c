format: 2
title: An object survives when it is adopted while its old owner's delete is under way
links: [https://github.com/fluxcd/kustomize-controller/issues/338]
tags: [ownership, prune, race]
known:
  - fails: [moved-survives, no-wrong-delete, honest-status]
    why: The owner is checked by a read, and the delete carries no precondition.
defence: "Move in two commits: add it to the new Kustomization, and remove it from the old once that has adopted it."
namespaces: [app]
steps:
  - use: {file: _move.yaml}
  - inject: {name: slow-delete, api: {verb: delete, object: ConfigMap/app/moved, action: hold}}
  - reconcile: a
  - reconcile: b
  - expect:
      id: adopted
      cel: {object: ConfigMap/app/moved, rule: "self.metadata.labels['kustomize.toolkit.fluxcd.io/name'] == 'b'"}
  - lift: slow-delete
  - expect: {id: a-ready, describes: moved-survives, kustomization: a, reason: ReconciliationSucceeded}
  - expect: {id: in-b, kustomization: b, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/moved]}}
  - expect: {id: moved-survives, survives: [ConfigMap/app/moved]}
