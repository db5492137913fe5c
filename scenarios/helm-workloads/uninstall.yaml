format: 2
title: A Kustomization applies a HelmRelease and prunes it, which uninstalls all but what is kept
tags: [helm, workload, uninstall]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      apps/other.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: app}}
      apps/web.yaml: |
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: web, namespace: app}
        spec:
          interval: 24h
          chart: {spec: {chart: web, sourceRef: {kind: GitRepository, name: apps, namespace: flux-system}}}
          values: {secrets: [db], keep: [db]}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
  - commit: {apps/web.yaml: null}
  - reconcile: apps
  - expect: {id: uninstalled, gone: [HelmRelease/app/web, ConfigMap/app/settings], survives: [Secret/app/db]}
