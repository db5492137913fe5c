format: 2
title: A commit that is fetched while the controller is down is pruned when it returns
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, crash, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - kill: kustomize
  - commit: {apps/stale.yaml: null}
  - source: {name: apps}
  - expect: {id: nobody-prunes, survives: [ConfigMap/app/stale]}
  - restart: {controller: kustomize}
  - use: {file: ../_shared/pruned.yaml}
