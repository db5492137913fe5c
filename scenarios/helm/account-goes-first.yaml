format: 2
title: A release is uninstalled even if its ServiceAccount goes first
links: [https://github.com/fluxcd/helm-controller/issues/554]
tags: [helm, tenancy, uninstall]
needs: {helm: "*"}
known:
  - fails: [uninstalled, no-orphan]
    why: helm-controller skips the uninstall and lets the HelmRelease go.
defence: Delete the HelmRelease first, and the account once that has gone.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - apply: |
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: app}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: tenant, namespace: app}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: ServiceAccount, name: tenant, namespace: app}]
  - helmRelease: {name: app/web, chart: web, spec: {serviceAccountName: tenant}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}

  - delete: ServiceAccount/app/tenant
  - delete: HelmRelease/app/web
  # A controller that is merely stuck does not name the account.
  - stopIf: {terminating: [HelmRelease/app/web], helmRelease: app/web, message: {has: [tenant]}}
  - expect: {id: uninstalled, gone: [ConfigMap/app/settings]}
