# `apps` has applied the ConfigMap `db` as the ServiceAccount `tenant`.
format: 2
steps:
  - apply: |
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: flux-system}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: tenant, namespace: app}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: ServiceAccount, name: tenant, namespace: flux-system}]
  - commit:
      db.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: app}}
  - kustomization: {name: apps, spec: {serviceAccountName: tenant}}
  - expect: {id: synced, kustomization: apps, inventory: {is: [ConfigMap/app/db]}}
