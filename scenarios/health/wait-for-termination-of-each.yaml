format: 2
title: With WaitForTermination, a Kustomization stays until the last of several objects has gone
tags: [health, deletion, control]
namespaces: [app]
steps:
  - commit:
      maps.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: app}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: middle, namespace: app, finalizers: [example.com/slow]}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: third, namespace: app}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: protected, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
  - kustomization: {name: apps, spec: {timeout: 1m, deletionPolicy: WaitForTermination}}
  - detach: apps
  - delete: Kustomization/flux-system/apps
  - expect:
      id: waits-for-the-middle-one
      gone: [ConfigMap/app/first, ConfigMap/app/third]
      terminating: [ConfigMap/app/middle, Kustomization/flux-system/apps]

  - patch: {object: ConfigMap/app/middle, merge: {metadata: {finalizers: null}}}
  - wait: {id: both-end, for: gone, objects: [ConfigMap/app/middle, Kustomization/flux-system/apps], timeout: 30s}

  # What is slow to go may also be cluster-wide and of an API group, and `prune` has no say.
  - commit:
      maps.yaml: null
      role.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "team:web", finalizers: [example.com/slow]}}
  - kustomization: {name: roles, spec: {prune: false, timeout: 1m, deletionPolicy: WaitForTermination}}
  - detach: roles
  - delete: Kustomization/flux-system/roles
  - expect: {id: waits-for-the-role, terminating: [ClusterRole/team:web, Kustomization/flux-system/roles]}
  - patch: {object: ClusterRole/team:web, merge: {metadata: {finalizers: null}}}
  - wait: {id: ends-with-the-role, for: gone, objects: [Kustomization/flux-system/roles], timeout: 30s}

  # An object counts though somebody else has deleted it first.
  - commit:
      role.yaml: null
      held.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: app, finalizers: [example.com/slow]}}
  - kustomization: {name: late, spec: {timeout: 1m, deletionPolicy: WaitForTermination}}
  - delete: ConfigMap/app/held
  - detach: late
  - delete: Kustomization/flux-system/late
  - expect: {id: waits-for-what-was-going, terminating: [ConfigMap/app/held, Kustomization/flux-system/late]}
  - patch: {object: ConfigMap/app/held, merge: {metadata: {finalizers: null}}}
  - wait: {id: ends-with-what-was-going, for: gone, objects: [Kustomization/flux-system/late], timeout: 30s}
