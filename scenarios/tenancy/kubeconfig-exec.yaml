format: 2
title: A tenant's kubeconfig can make Flux run a program only if a flag allows that
tags: [api, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: _edited-kubeconfig.yaml
      with:
        edit: 's|"token": ?"[^"]*"|"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "no-such-plugin"}|'
  - kustomization: {name: apps, spec: {path: ./apps, kubeConfig: {secretRef: {name: spoke}}}}
  - expect: {id: not-run, kustomization: apps, reason: ReconciliationFailed, message: {lacks: [no-such-plugin]}}
  - restart: {controller: kustomize, flags: [--insecure-kubeconfig-exec]}
  - expect: {id: tried, kustomization: apps, message: {has: [no-such-plugin]}, survives: [ConfigMap/app/stale]}
