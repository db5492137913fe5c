format: 2
title: A dependency that does not exist holds back both apply and prune
tags: [api, dependencies]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: held-back
        spec: {path: ./apps, dependsOn: [{name: base}]}
        reason: DependencyNotReady
        cause: base
  - commit: {base/README.md: Nothing yet.}
  - kustomization: {name: base, spec: {path: ./base}}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
