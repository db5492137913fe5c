format: 2
title: Each of several dependencies has to be Ready
tags: [api, dependencies]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null, empty/README.md: Nothing.}
  - kustomization: {name: first, spec: {path: ./empty}}
  - kustomization: {name: second, spec: {path: ./missing}}
  - kustomization: {name: third, spec: {path: ./empty}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: held-back
        spec: {path: ./apps, dependsOn: [{name: first, readyExpr: 'true'}, {name: third}, {name: second}, {name: first}]}
        reason: DependencyNotReady
        cause: second
  - kustomization: {name: second, spec: {path: ./empty}}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
