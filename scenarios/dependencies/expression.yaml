format: 2
title: A `readyExpr` replaces the built-in check, or adds to it under its feature gate
tags: [api, dependencies]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - commit: {empty/README.md: Nothing.}
  - kustomization: {name: ready, spec: {path: ./empty}}
  - kustomization: {name: failing, spec: {path: ./missing}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: expression-holds-back
        spec: {path: ./apps, dependsOn: [{name: ready, readyExpr: dep.spec.path == self.spec.path}]}
        reason: DependencyNotReady
        cause: readyExpr
  - restart: {controller: kustomize, featureGates: {AdditiveCELDependencyCheck: true}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: both-have-to-hold
        spec: {path: ./apps, dependsOn: [{name: failing, readyExpr: dep.spec.prune == true}]}
        reason: DependencyNotReady
        cause: failing
  - restart: {controller: kustomize, featureGates: {}}
  - use: {file: ../_shared/pruned.yaml}
