format: 2
title: flux diff calls exactly those objects deleted that the controller then deletes
links: [https://github.com/fluxcd/flux2/issues/6072]
tags: [cli, prune]
known:
  - flux: "<=2.9.6"
    fails: [prediction-holds]
    why: The CLI calls every stale inventory entry deleted without reading it.
defence: Read `deleted` as "leaves the inventory", and look at the live object.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: ConfigMap/app/kept, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}}
  - commit:
      apps/kept.yaml: null
      apps/stale.yaml: null
      apps/new.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: app}}
  - run:
      id: diff
      command: [flux, diff, kustomization, apps, --path, ./apps, --progress-bar=false]
      exit: 1
      output: {has: [ConfigMap/app/new created, ConfigMap/app/stale deleted]}
  - reconcile: apps
  - expect: {id: controller-spares, gone: [ConfigMap/app/stale], survives: [ConfigMap/app/kept]}
  - expect: {id: prediction-holds, deletedAsPredictedBy: diff}
