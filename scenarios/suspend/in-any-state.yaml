format: 2
title: A Kustomization that is suspended from the start, when Ready or when failing, takes up its latest spec only once resumed
tags: [api, suspend]
namespaces: [app]
steps:
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: '${EDITION:=first}'}}"}
  - source: {name: apps}
  # It comes without a finalizer, as one from git does.
  - apply: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: unborn, namespace: flux-system}
      spec: {interval: 24h, prune: true, suspend: true, namePrefix: unborn-, sourceRef: {kind: GitRepository, name: apps}, postBuild: {substitute: {EDITION: first}}}
  - kustomization:
      name: apps
      spec: {postBuild: {substitute: {UNUSED: value}, substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]}}
  - kustomization: {name: failing, spec: {path: ./missing, namePrefix: failing-, sourceRef: {kind: GitRepository, name: apps}}}
  - patch: {object: Kustomization/flux-system/failing, merge: {spec: {suspend: true, path: ./}}}
  - patch:
      object: Kustomization/flux-system/apps
      merge: {spec: {suspend: true, namePrefix: new-, dependsOn: [{name: absent}], sourceRef: {name: absent}}}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {EDITION: second}}
  - expect:
      id: nothing-happens
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {ConfigMap/app/a: {/data/edition: first}}
      gone: [ConfigMap/app/*-a]
  - expect: {id: failure-stays-in-view, kustomization: failing, reason: ArtifactFailed}

  - patch: {object: Kustomization/flux-system/unborn, merge: {spec: {suspend: null}}}
  - patch: {object: Kustomization/flux-system/failing, merge: {spec: {suspend: false}}}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: false, dependsOn: null, sourceRef: {name: apps}}}}
  - expect:
      id: resumed
      fields: {ConfigMap/app/new-a: {/data/edition: second}}
      exists: [ConfigMap/app/unborn-a, ConfigMap/app/failing-a]
      gone: [ConfigMap/app/a]

  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: true}}}
  - patch: {object: ConfigMap/app/new-a, merge: {data: {edition: by-hand}}}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: false}}}
  - expect: {id: resumed-with-nothing-new, fields: {ConfigMap/app/new-a: {/data/edition: second}}}
