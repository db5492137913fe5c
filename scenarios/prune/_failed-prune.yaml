# `fault` makes the prune of `stale` fail. It has to stay tracked, and go once the fault is lifted.
format: 2
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: block, ((fault)): ((with))}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect:
      id: refusal-reported
      kustomization: apps
      reason: PruneFailed
      message: {has: [((cause))]}
      survives: [ConfigMap/app/stale]
  - expect: {id: still-tracked, kustomization: apps, inventory: {has: [ConfigMap/app/stale]}}

  - lift: block
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
