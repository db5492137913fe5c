format: 2
title: A Role with two underscores in its name is pruned
tags: [inventory, prune]
known:
  - fails: [tracked, pruned, no-orphan]
    why: An inventory id writes the colon of an RBAC name as two underscores, so `a__b` is read back as `a:b`.
    through: [name-with-two-underscores]
defence: Keep two underscores in a row out of RBAC names.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/role.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a__b, namespace: app}}
  - reconcile: apps
  - expect: {id: tracked, kustomization: apps, inventory: {has: [Role/app/a__b]}}

  - commit: {apps/role.yaml: null}
  - reconcile: apps
  - expect: {id: pruned, gone: [Role/app/a__b]}
