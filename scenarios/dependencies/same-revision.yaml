format: 2
title: A dependency with the same source has to have applied the same revision
tags: [api, dependencies]
namespaces: [app]
steps:
  - commit: {base/README.md: Nothing.}
  - use: {file: ../_shared/synced.yaml}
  - kustomization: {name: base, spec: {path: ./base, sourceRef: {kind: GitRepository, name: apps}}}
  # It stays Ready, at the old revision.
  - patch: {object: Kustomization/flux-system/base, merge: {spec: {suspend: true}}}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: held-back
        spec: {path: ./apps, dependsOn: [{name: base}]}
        reason: DependencyNotReady
        cause: revision
  - kustomization: {name: base, spec: {path: ./base, sourceRef: {kind: GitRepository, name: apps}}}
  - use: {file: ../_shared/pruned.yaml}
