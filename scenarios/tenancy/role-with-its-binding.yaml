format: 2
title: An account that may not bind unknown roles can apply a new ClusterRole along with its binding
tags: [tenancy, apply, control]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - apply: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: role-writer}
      rules:
        - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [get, list, create, patch, delete]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: role-writer}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: role-writer}
      subjects: [{kind: ServiceAccount, name: tenant, namespace: team}]
  # The API server refuses even a dry run of the binding until the role exists.
  - commit:
      viewer.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: namespace-viewer}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: namespace-viewer}
        subjects: [{kind: ServiceAccount, name: default, namespace: app}]
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: namespace-viewer}
        rules: [{apiGroups: [""], resources: [namespaces], verbs: [get]}]
  - kustomization: {name: team/apps, spec: {serviceAccountName: tenant}}
  - expect:
      id: both-applied
      kustomization: team/apps
      reason: ReconciliationSucceeded
      exists: [ClusterRole/namespace-viewer, ClusterRoleBinding/namespace-viewer]
