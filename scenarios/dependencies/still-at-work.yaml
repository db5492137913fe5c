format: 2
title: A dependency that has yet to see its new spec, or to finish with it, is not Ready
tags: [api, dependencies]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/stale.yaml: null
      base/base.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: app}}
  - kustomization: {name: base, spec: {path: ./base}}
  - inject: {name: unseen, api: {verb: status, object: Kustomization/flux-system/base, action: hold}}
  - patch: {object: Kustomization/flux-system/base, merge: {spec: {force: true}}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: waits-for-the-new-spec
        spec: {path: ./apps, dependsOn: [{name: base}]}
        reason: DependencyNotReady
        cause: base
  - inject: {name: slow, api: {verb: dry-run, object: ConfigMap/app/base, action: hold}}
  - lift: unseen
  - reconcile: apps
  - expect: {id: waits-for-the-apply, kustomization: apps, reason: DependencyNotReady, survives: [ConfigMap/app/stale]}
  - lift: slow
  - use: {file: ../_shared/pruned.yaml}

  # Its generation is now observed, so only the Ready condition says that it is at work.
  - inject: {name: slow-again, api: {verb: dry-run, object: ConfigMap/app/base, action: hold}}
  - reconcile: base
  - reconcile: apps
  - expect: {id: waits-for-any-reconcile, kustomization: apps, reason: DependencyNotReady}
