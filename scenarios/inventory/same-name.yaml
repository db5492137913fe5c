format: 2
title: Objects that share a name are pruned apart, by their kind and their namespace
tags: [prune, control]
namespaces: [app, other]
steps:
  - commit:
      kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}}
      other-namespace.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: other}}
      other-kind.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: web, namespace: app}}
      cluster-wide.yaml: |
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web}}
  - kustomization: {name: apps}
  - commit: {other-namespace.yaml: null, other-kind.yaml: null, cluster-wide.yaml: null}
  - reconcile: apps
  - expect:
      id: told-apart
      kustomization: apps
      inventory: {is: [ConfigMap/app/web]}
      survives: [ConfigMap/app/web]
      gone: [ConfigMap/other/web, Secret/app/web, ClusterRole/web]
