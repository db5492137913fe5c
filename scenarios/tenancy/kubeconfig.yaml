format: 2
title: A Kustomization with a `kubeConfig` has the rights of that file, and no more
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - apply: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: tenant, namespace: team}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: ServiceAccount, name: tenant, namespace: team}]
  - run:
      command: [sh, -c, kubectl create secret generic spoke --namespace=team --from-file=own-key="$KUBECONFIG"]
      as: ServiceAccount/team/tenant
  - inject: {name: deletes-as-itself, fires: never, revoke: {verb: delete, kind: ConfigMap}}
  - use: {file: _confined.yaml, with: {spec: {kubeConfig: {secretRef: {name: spoke, key: own-key}}}}}
