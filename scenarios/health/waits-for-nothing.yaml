format: 2
title: A Kustomization with nothing to wait for is Ready, and does not wait for itself
tags: [health, control]
namespaces: [app]
steps:
  - commit: {empty/README.md: Nothing yet.}
  - kustomization: {name: apps, spec: {path: ./empty, wait: true, timeout: 30s}}
  - expect: {id: empty-is-ready, kustomization: apps, reason: ReconciliationSucceeded}
  - kustomization:
      name: apps
      spec:
        path: ./empty
        timeout: 30s
        healthChecks:
          - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: apps, namespace: flux-system}
          - {apiVersion: v1, kind: Namespace, name: app}
  - expect: {id: skips-itself, kustomization: apps, reason: ReconciliationSucceeded}
  - delete: Kustomization/flux-system/apps
  - expect: {id: goes, gone: [Kustomization/flux-system/apps], survives: [Namespace/app]}
