format: 2
title: A dependency's revision counts however the shared source is spelt, and not if its source is another
tags: [api, dependencies]
namespaces: [app]
steps:
  - commit: {empty/README.md: Nothing.}
  - source: {name: apps}
  - kustomization: {name: short, spec: {path: ./empty, sourceRef: {kind: GitRepository, name: apps}}}
  - kustomization: {name: app/long, spec: {path: ./empty, sourceRef: &long {kind: GitRepository, name: apps, namespace: flux-system}}}
  - kustomization: {name: app/apps, spec: {path: ./empty}}
  - kustomization: {name: elsewhere, spec: {path: ./empty}}
  # They all stay Ready, at the old revision.
  - patch: {object: Kustomization/flux-system/short, merge: {spec: {suspend: true}}}
  - patch: {object: Kustomization/app/long, merge: {spec: {suspend: true}}}
  - commit: {empty/README.md: Still nothing.}

  - kustomization: {name: apps, spec: {path: ./empty, sourceRef: *long, dependsOn: [{name: short}]}}
  - expect: {id: long-after-short, kustomization: apps, reason: DependencyNotReady, message: {has: [short]}}
  - kustomization: {name: apps, spec: {path: ./empty, dependsOn: [{name: long, namespace: app}]}}
  - expect: {id: short-after-long, kustomization: apps, reason: DependencyNotReady, message: {has: [long]}}
  - kustomization: {name: apps, spec: {path: ./empty, dependsOn: [{name: apps, namespace: app}, {name: elsewhere}]}}
  - expect: {id: other-sources, kustomization: apps, reason: ReconciliationSucceeded}

  - kustomization: {name: apps, spec: {path: ./empty, dependsOn: [{name: elsewhere, readyExpr: "true"}, {name: short}]}}
  - expect: {id: one-expression-excuses-no-other, kustomization: apps, reason: DependencyNotReady, message: {has: [short]}}
  - kustomization: {name: apps, spec: {path: ./empty, dependsOn: [{name: elsewhere, readyExpr: dep.status.absent == 1}]}}
  - expect: {id: failing-expression-is-not-ready, kustomization: apps, reason: DependencyNotReady}
  - kustomization: {name: apps, spec: {path: ./empty}}
