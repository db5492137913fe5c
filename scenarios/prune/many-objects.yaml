format: 2
title: One reconcile tracks 120 objects, and the next prunes them all
tags: [prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - run:
      command:
        - sh
        - -c
        - "printf -- '---\\n{apiVersion: v1, kind: ConfigMap, metadata: {name: many-%s, namespace: app}}\\n' $(seq 120)"
      commitOutput: apps/many.yaml
  - reconcile: apps
  - expect: {id: tracked, kustomization: apps, inventory: {has: [ConfigMap/app/many-1, ConfigMap/app/many-120]}}
  - commit: {apps/many.yaml: null, apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: all-gone, gone: [ConfigMap/app/many-*]}
  - use: {file: ../_shared/pruned.yaml}
