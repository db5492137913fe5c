format: 2
title: Objects that differ only in their API group, or slightly in their name, are tracked and deleted apart
tags: [inventory, prune, deletion]
namespaces: [app, app-web]
steps:
  - use: {file: _twin-kinds.yaml}
  - commit:
      left.yaml: &left |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: web, namespace: app}}
          - {apiVersion: example.com/v1alpha1, kind: Region, metadata: {name: eu}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: web.db, namespace: app}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: app-web}}
          - &role {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "team:web:read", namespace: app}}
          - {<<: *role, metadata: {name: Viewer, namespace: app}}
          - {<<: *role, kind: ClusterRole, metadata: {name: "team:web"}}
          - {<<: *role, kind: RoleBinding, metadata: {name: "team:web", namespace: app}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: none}}
      right.yaml: &right |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: other.example.com/v1beta1, kind: Widget, metadata: {name: web, namespace: app}}
          - {apiVersion: example.com/v1alpha1, kind: Region, metadata: {name: eu-west}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: web-db, namespace: app}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app-web}}
          - &role {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "team:web", namespace: app}}
          - {<<: *role, metadata: {name: viewer, namespace: app}}
          - {<<: *role, kind: ClusterRole, metadata: {name: team-web}}
          - {<<: *role, kind: ClusterRoleBinding, metadata: {name: "team:web"}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: none}}
  - kustomization: {name: apps}
  - commit: {left.yaml: null}
  - reconcile: apps
  - expect:
      id: left-pruned
      kustomization: apps
      reason: ReconciliationSucceeded
      gone: &left-objects
        - Widget.example.com/app/web
        - Region/eu
        - ConfigMap/app/web
        - ConfigMap/app/web.db
        - ConfigMap/app-web/db
        - Role/app/team:web:read
        - Role/app/Viewer
        - ClusterRole/team:web
        - RoleBinding/app/team:web
      survives: &right-objects
        - Widget.other.example.com/app/web
        - Region/eu-west
        - ConfigMap/app/web-db
        - ConfigMap/app-web/web
        - Role/app/team:web
        - Role/app/viewer
        - ClusterRole/team-web
        - ClusterRoleBinding/team:web
      inventory: {is: *right-objects}

  - commit: {left.yaml: *left, right.yaml: null}
  - reconcile: apps
  - expect: {id: swapped, kustomization: apps, inventory: {is: *left-objects}, exists: *left-objects, gone: *right-objects}

  - commit: {right.yaml: *right}
  - reconcile: apps
  - expect: {id: both-tracked, kustomization: apps, inventory: {has: *right-objects}, exists: *left-objects}
  - delete: Kustomization/flux-system/apps
  - expect: {id: left-deleted, gone: *left-objects}
  - expect: {id: right-deleted, gone: *right-objects}
