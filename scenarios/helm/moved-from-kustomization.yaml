format: 2
title: An object that moves from a Kustomization into a chart keeps its data
links: [https://github.com/fluxcd/helm-controller/issues/593]
tags: [helm, ownership]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss, honest-status]
    why: Helm leaves the Kustomization's labels on the object, so that prunes it even if Helm was first.
defence: "Merge `kustomize.toolkit.fluxcd.io/prune: disabled` on the object first."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      apps/db.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: app}}
      apps/other.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - plant: Secret/app/db

  - commit: {apps/db.yaml: null}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - expect: {id: adopted, helmRelease: app/web, reason: InstallSucceeded, inventory: {has: [Secret/app/db]}}
  - reconcile: apps
  - expect: {id: data-survives, survives: [Secret/app/db]}
