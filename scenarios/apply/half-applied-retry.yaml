format: 2
title: A half-applied commit that is finished before the revert leaves nothing behind
tags: [apply, prune, defence]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  # Flux applies ConfigMaps before Secrets.
  - inject: {name: outage, api: {verb: apply, object: Secret/app/c, times: 1, respond: 500}}
  - commit:
      apps/more.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: c, namespace: app}}
  - reconcile: apps
  - expect: {id: half-applied, exists: [ConfigMap/app/b], gone: [Secret/app/c]}
  - reconcile: apps

  - commit: {apps/more.yaml: null}
  - reconcile: apps
  - expect: {id: pruned, gone: [ConfigMap/app/b, Secret/app/c]}
