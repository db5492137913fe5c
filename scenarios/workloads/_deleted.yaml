# `apps` applies two commits with this `policy` and `prune`, and is deleted.
format: 2
steps:
  - commit:
      first.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: app}}
  - kustomization: {name: apps, spec: {deletionPolicy: ((policy)), prune: ((prune))}}
  - commit:
      second.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: app}}
  - reconcile: apps
  - delete: Kustomization/flux-system/apps
  - expect: {id: finalized, gone: [Kustomization/flux-system/apps]}
