format: 2
title: A Kustomization that waits for a dependency or a download tries again by itself, long before its `retryInterval`
tags: [api, dependencies]
retryDelay: 1h
namespaces: [app]
steps:
  - commit:
      base/README.md: Nothing.
      apps/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps, dependsOn: [{name: base}]}}
  - kustomization: &mended {name: base, spec: {path: ./base}}
  - until: &applied {kustomization: apps, reason: ReconciliationSucceeded, exists: [ConfigMap/app/a]}

  # The same at a revision that has been applied.
  - kustomization: {name: base, spec: {path: ./missing}}
  - delete: ConfigMap/app/a
  - reconcile: apps
  - expect: {id: held-back, kustomization: apps, reason: DependencyNotReady, gone: [ConfigMap/app/a]}
  - kustomization: *mended
  - until: *applied
  - until: {kustomization: apps, events: {has: [DependencyNotReady]}}
  - run:
      id: event-names-the-revision
      command: [kubectl, get, events, --namespace=flux-system, --field-selector=reason=DependencyNotReady, "--output=jsonpath={.items[*].metadata.annotations}"]
      output: {has: ['kustomize.toolkit.fluxcd.io/revision":"main@sha1:']}

  - inject: {name: lost, download: missing}
  - delete: ConfigMap/app/a
  - reconcile: apps
  - until: {kustomization: apps, reason: ArtifactFailed}
  - lift: lost
  - until: *applied
