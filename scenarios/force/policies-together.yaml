format: 2
title: A policy for applying counts as a label and in any case, and one that leaves an object alone outranks `force`
tags: [api, force, apply]
needs: {kustomize: ">=1.8.5"}
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: new-label, labels: {kustomize.toolkit.fluxcd.io/force: enabled}}, immutable: true, data: {edition: "${EDITION}"}}
          - {<<: *map, metadata: {name: new-capital, annotations: {kustomize.toolkit.fluxcd.io/force: Enabled}}}
          - {<<: *map, metadata: {name: new-merged, annotations: {kustomize.toolkit.fluxcd.io/force: enabled, kustomize.toolkit.fluxcd.io/ssa: Merge}}}
          - {<<: *map, metadata: {name: new-forced-now, annotations: {kustomize.toolkit.fluxcd.io/force: "${NOW}"}}}
          - {<<: *map, metadata: {name: new-forced-before, annotations: {kustomize.toolkit.fluxcd.io/force: "${BEFORE}"}}}
          - {<<: *map, metadata: {name: new-no-longer-a-seed, annotations: {kustomize.toolkit.fluxcd.io/ssa: "${WAS_SEED}"}}, immutable: false}
          - {<<: *map, metadata: {name: new-deleted-seed, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
          - {<<: *map, metadata: {name: old-seed, labels: {kustomize.toolkit.fluxcd.io/ssa: ifnotpresent, kustomize.toolkit.fluxcd.io/force: enabled}}}
          - {<<: *map, metadata: {name: old-now-a-seed, annotations: {kustomize.toolkit.fluxcd.io/ssa: "${IS_SEED}"}}}
          - {<<: *map, metadata: {name: old-paused-by-hand}}
          - {<<: *map, metadata: {name: old-ignored-by-hand, annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}}
          - {<<: *map, metadata: {name: never-ignored, labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}}}
          - {<<: *map, metadata: {name: never-paused, labels: {kustomize.toolkit.fluxcd.io/reconcile: Disabled, kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
  - kustomization:
      name: apps
      spec:
        targetNamespace: app
        postBuild: {substitute: {EDITION: first, NOW: disabled, BEFORE: enabled, WAS_SEED: IfNotPresent, IS_SEED: Override}}
  - patch: {object: ConfigMap/app/old-paused-by-hand, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}}}, fieldManager: kubectl-label}
  - patch: {object: ConfigMap/app/old-ignored-by-hand, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}}, fieldManager: kubectl-annotate}
  - patch: {object: ConfigMap/app/old-seed, merge: {metadata: {labels: {by: person}}}, fieldManager: kubectl-label}
  - delete: ConfigMap/app/new-deleted-seed
  - kustomization:
      name: apps
      spec: &second
        targetNamespace: app
        postBuild: {substitute: {EDITION: second, NOW: enabled, BEFORE: disabled, WAS_SEED: Override, IS_SEED: IfNotPresent}}
  - expect: &sorted
      id: sorted-out
      kustomization: apps
      reason: ReconciliationSucceeded
      survives: [ConfigMap/app/old-*, ConfigMap/app/new-no-longer-a-seed]
      gone: [ConfigMap/app/never-*]
      fields:
        ConfigMap/app/new-*: {/data/edition: second}
        ConfigMap/app/old-*: {/data/edition: first}
        ConfigMap/app/old-seed: {/metadata/labels/by: person}
  - kustomization: {name: apps, spec: {<<: *second, force: true}}
  - expect: {<<: *sorted, id: same-under-force}

  - commit:
      unforced.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: unforced, annotations: {kustomize.toolkit.fluxcd.io/force: disabled}}, immutable: true, data: {edition: first}}
  - kustomization: {name: apps, spec: *second}
  - run: {command: [sed, s/first/second/, unforced.yaml], commitOutput: unforced.yaml}
  - reconcile: apps
  - expect: {id: disabled-is-not-enabled, kustomization: apps, reason: ReconciliationFailed, survives: [ConfigMap/app/unforced]}
