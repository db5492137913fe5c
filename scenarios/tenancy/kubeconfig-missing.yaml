format: 2
title: A `kubeConfig` that is missing does not fall back on Flux's own cluster
tags: [api, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: needs-its-secret
        spec: {path: ./apps, kubeConfig: {secretRef: {name: absent-secret}}}
        reason: ReconciliationFailed
        cause: absent-secret
  - use:
      file: ../_shared/refused.yaml
      with:
        id: needs-its-config-map
        spec: {path: ./apps, kubeConfig: {configMapRef: {name: absent-map}}}
        reason: ReconciliationFailed
        cause: absent-map
