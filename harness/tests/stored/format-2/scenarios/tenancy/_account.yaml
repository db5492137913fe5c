# The ServiceAccount `team/tenant` may do anything in the namespace `app`, and nothing elsewhere.
format: 2
steps:
  - apply: |
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: team}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: tenant, namespace: app}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: ServiceAccount, name: tenant, namespace: team}]
