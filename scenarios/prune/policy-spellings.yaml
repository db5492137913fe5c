format: 2
title: A policy counts as a label or an annotation and in any case, and the live object decides about a prune
tags: [api, prune]
known:
  - kustomize: "<1.8.5"
    fails: [sorted-out, no-wrong-delete]
    why: "`ssa: Ignore` on the live object keeps Flux from applying it, but not from pruning it."
defence: "Upgrade to v1.8.5, or also set `prune: disabled` on the object."
namespaces: [app]
steps:
  - commit:
      README.md: Nothing else.
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: kept-capital, annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}}}
          - {<<: *map, metadata: {name: kept-label, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
          - {<<: *map, metadata: {name: kept-mixed, labels: {kustomize.toolkit.fluxcd.io/prune: enabled}, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
          - {<<: *map, metadata: {name: kept-by-hand}}
          - {<<: *map, metadata: {name: kept-paused}}
          - {<<: *map, metadata: {name: kept-ignored}}
          - {<<: *map, metadata: {name: kept-disowned}}
          - {<<: *map, metadata: {name: pruned-enabled, annotations: {kustomize.toolkit.fluxcd.io/prune: Enabled}}}
          - {<<: *map, metadata: {name: pruned-merged, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}}
          - {<<: *map, metadata: {name: pruned-unforced, annotations: {kustomize.toolkit.fluxcd.io/force: disabled}}}
          - {<<: *map, metadata: {name: pruned-copy, labels: {kustomize.toolkit.fluxcd.io/name: exported}}}
          - {<<: *map, metadata: {name: pruned-already}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - patch: {object: ConfigMap/app/kept-by-hand, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}}}}
  - patch: {object: ConfigMap/app/kept-paused, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}}}}
  - patch: {object: ConfigMap/app/kept-ignored, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: ignore}}}}
  - patch: {object: ConfigMap/app/kept-disowned, merge: {metadata: {labels: null}}}
  - delete: ConfigMap/app/pruned-already
  - commit: {all.yaml: null}
  - reconcile: apps
  - expect:
      id: sorted-out
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: []}
      survives: [ConfigMap/app/kept-*]
      gone: [ConfigMap/app/pruned-*]
