format: 2
title: A tenant's kubeconfig can turn off TLS checks only if a flag allows that
tags: [api, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: _edited-kubeconfig.yaml
      with: {edit: 's/"certificate-authority-data": ?"[^"]*"/"insecure-skip-tls-verify": true/'}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: still-verifies
        spec: {path: ./apps, kubeConfig: {secretRef: {name: spoke}}}
        reason: ReconciliationFailed
        cause: certificate
  - restart: {controller: kustomize, flags: [--insecure-kubeconfig-tls]}
  - use: {file: ../_shared/pruned.yaml}
