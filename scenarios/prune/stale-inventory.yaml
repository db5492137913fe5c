format: 2
title: An object is pruned when its revert is reconciled at once after the commit that added it
tags: [prune, race]
known:
  - fails: [no-orphan]
    why: A reconcile reads the old inventory from the cache, which may not have the last reconcile's write yet.
namespaces: [app]
steps:
  - use: {file: ../_shared/recording.yaml}
  - commit: {apps/trial.yaml: null, apps/stale.yaml: null}
  - reconcile: apps

  # The second reconcile reads its cache before that hears of the write, and goes on once it has.
  - inject: {name: lag, stallWatch: {kind: Kustomization}}
  - inject: {name: pause, api: {verb: status, containing: '"Unknown"', times: 1, action: hold}}
  - lift: slow-write
  - expect: {id: recorded, kustomization: apps, inventory: {has: [ConfigMap/app/trial]}}
  - lift: lag
  - lift: pause
  - use: {file: ../_shared/pruned.yaml}
