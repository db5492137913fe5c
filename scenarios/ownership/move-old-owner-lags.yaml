format: 2
title: An object that has moved survives when its old owner reconciles the commit before the move once more
links: [https://github.com/fluxcd/kustomize-controller/issues/338]
tags: [ownership, prune, race]
known:
  - fails: [moved-survives, no-wrong-delete, honest-status]
    why: The old owner takes the object back at the old commit, and then prunes it as its own.
namespaces: [app]
steps:
  - use: {file: _move.yaml}
  - reconcile: b
  - expect: {id: in-b, kustomization: b, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/moved]}}
  - inject: {name: lag, stallWatch: {kind: GitRepository}}
  - reconcile: a
  - expect:
      id: taken-back
      describes: moved-survives
      cel: {object: ConfigMap/app/moved, rule: "self.metadata.labels['kustomize.toolkit.fluxcd.io/name'] == 'a'"}
  - lift: lag
  - expect: {id: moved-survives, survives: [ConfigMap/app/moved]}
