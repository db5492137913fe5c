# A Role called `name` arrives as `stale` leaves. Later the Kustomization is deleted.
format: 2
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/stale.yaml: null
      apps/role.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "((name))", namespace: app}}
  - reconcile: apps
  - expect: {id: role-tracked, kustomization: apps, inventory: {has: ["Role/app/((name))"]}}
  - expect: {id: pruned, kustomization: apps, reason: ReconciliationSucceeded, gone: [ConfigMap/app/stale]}

  - delete: Kustomization/flux-system/apps
  - expect: {id: finalized, gone: [Kustomization/flux-system/apps]}
  - expect: {id: all-deleted, gone: [ConfigMap/app/kept, "Role/app/((name))"]}
