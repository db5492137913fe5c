format: 2
title: A dependency in another namespace holds its dependent back for as long as it fails
tags: [api, dependencies]
namespaces: [app, team]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  # One of the same name beside the dependent is Ready, and must not count.
  - commit: {empty/README.md: Nothing.}
  - kustomization: {name: base, spec: {path: ./empty}}
  - kustomization: {name: team/base, spec: {path: ./missing}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: held-back
        spec: {path: ./apps, dependsOn: [{name: base, namespace: team}]}
        reason: DependencyNotReady
        cause: team/base
  - kustomization: {name: team/base, spec: {path: ./empty}}
  - use: {file: ../_shared/pruned.yaml}
