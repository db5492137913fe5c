format: 2
title: flux diff announces no prune when prune is off
links: [https://github.com/fluxcd/flux2/issues/6072]
tags: [cli, prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kustomization: {name: apps, spec: {path: ./apps, prune: false}}
  - commit: {apps/stale.yaml: null}
  - run:
      id: silent
      command: [flux, diff, kustomization, apps, --path, ./apps, --progress-bar=false]
      exit: 0
      output: {lacks: [ConfigMap]}
