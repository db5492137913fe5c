format: 2
title: A deleted Kustomization whose kubeconfig is gone waits for it, and does not prune as Flux itself
tags: [deletion, tenancy, control]
retryDelay: 1h
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - run: &kubeconfig
      command: [sh, -c, kubectl create secret generic spoke --namespace=flux-system --from-file=value="$KUBECONFIG"]
  - kustomization: {name: apps, spec: {path: ./apps, kubeConfig: {secretRef: {name: spoke}}}}
  - delete: Secret/flux-system/spoke
  - delete: Kustomization/flux-system/apps
  - expect: {id: waits, terminating: [Kustomization/flux-system/apps], survives: [ConfigMap/app/kept, ConfigMap/app/stale]}
  - run: *kubeconfig
  - reconcile: apps
  - expect: {id: pruned, gone: [Kustomization/flux-system/apps, ConfigMap/app/kept, ConfigMap/app/stale]}
