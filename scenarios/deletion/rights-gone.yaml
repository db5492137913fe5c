format: 2
title: A tenant's Kustomization can be deleted after the namespace that gave it rights
tags: [deletion, tenancy]
links: [https://github.com/fluxcd/kustomize-controller/issues/662]
known:
  - fails: [no-stuck-finalizer]
    why: The tenant may no longer read the objects, so Flux never learns that they are gone.
defence: "Delete the Kustomization first, or set `deletionPolicy: Orphan` on it."
namespaces: [app, team]
steps:
  - use: {file: ../tenancy/_account.yaml}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - kustomization: {name: team/apps, spec: {serviceAccountName: tenant}}
  - expect: {id: synced, kustomization: team/apps, inventory: {is: [ConfigMap/app/a]}}
  - delete: Namespace/app
  - delete: Kustomization/team/apps
