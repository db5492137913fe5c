format: 2
title: An object that is only applied if not present survives a move to another Kustomization
tags: [ownership, prune]
known:
  - fails: [survives, no-wrong-delete, honest-status]
    why: The new owner skips the object and so never labels it. The old owner finds its own labels on it, and prunes it.
    through: [ssa-if-not-present, move|split]
defence: "Give the live object the annotation `prune: disabled` before the move."
namespaces: [app]
steps:
  - commit:
      old/README.md: It stays.
      new/README.md: It stays.
      old/seed.yaml: &seed |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: seed, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
  - kustomization: {name: old, spec: {path: ./old}}
  - kustomization: {name: new, spec: {path: ./new}}
  - expect: {id: created, exists: [ConfigMap/app/seed]}

  - commit: {old/seed.yaml: null, new/seed.yaml: *seed}
  - reconcile: new
  - reconcile: old
  - expect: {id: survives, survives: [ConfigMap/app/seed]}
