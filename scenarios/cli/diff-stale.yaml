format: 2
title: flux diff announces the prune of a stale object, also of one that is already gone
links: [https://github.com/fluxcd/flux2/issues/6072]
tags: [cli, prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - run:
      id: live
      command: &diff [flux, diff, kustomization, apps, --path, ./apps, --progress-bar=false]
      exit: 1
      output: &announced {has: [ConfigMap/app/stale deleted], lacks: [ConfigMap/app/kept]}
  - delete: ConfigMap/app/stale
  - run: {id: already-gone, command: *diff, exit: 1, output: *announced}
