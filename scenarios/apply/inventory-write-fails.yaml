format: 2
title: An object is pruned though the write of the inventory that held it failed
tags: [apply, prune]
known:
  - fails: [no-orphan]
    why: The inventory is written only after the apply, and the retry starts from the latest commit.
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: outage, api: {verb: status, containing: '"inventory"', times: 1, respond: 500}}
  - commit:
      apps/trial.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: trial, namespace: app}}
  - reconcile: apps
  - expect: {id: applied, describes: no-orphan, exists: [ConfigMap/app/trial]}
  - commit: {apps/trial.yaml: null}
  - reconcile: apps
