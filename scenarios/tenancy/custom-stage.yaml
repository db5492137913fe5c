format: 2
title: A tenant can apply a new Role along with its binding only if a flag gives Roles a stage of their own
tags: [api, tenancy, apply]
needs: {kustomize: ">=1.8.0"}
namespaces: [app, team]
steps:
  - apply: |
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: team}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: role-writer, namespace: team}
      rules:
        - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, create, patch, delete]}
        - {apiGroups: [""], resources: [configmaps], verbs: [get]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: role-writer, namespace: team}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: role-writer}
      subjects: [{kind: ServiceAccount, name: tenant, namespace: team}]
  - commit:
      viewer.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: viewer, namespace: team}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: viewer}
        subjects: [{kind: ServiceAccount, name: default, namespace: team}]
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: viewer, namespace: team}
        rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
  - kustomization: {name: team/apps, spec: {serviceAccountName: tenant}}
  - expect: {id: refused-by-default, kustomization: team/apps, reason: ReconciliationFailed, gone: [Role/team/viewer]}
  - restart: {controller: kustomize, flags: [--custom-apply-stage-kinds=rbac.authorization.k8s.io/Role]}
  - expect: {id: both-applied, kustomization: team/apps, inventory: {is: [Role/team/viewer, RoleBinding/team/viewer]}}

  - run: {command: [sed, "s/configmaps/secrets/", viewer.yaml], commitOutput: viewer.yaml}
  - reconcile: team/apps
  - expect:
      id: no-escalation
      kustomization: team/apps
      reason: ReconciliationFailed
      fields: {Role/team/viewer: {/rules/0/resources: [configmaps]}}
