format: 2
title: Objects of many kinds, in several namespaces and Kustomizations, change and go without touching the others
tags: [workload, apply, prune]
namespaces: [app]
steps:
  # By kind, by namespace and by name these come in three different orders.
  - commit:
      shop/all.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: viewer}}
        ---
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: login, namespace: app}}
        ---
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: app}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      shop/banner.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: banner, namespace: shop}}
      blog/all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: blog, namespace: app}, data: {edition: first}}
  - kustomization: {name: shop, spec: {path: ./shop}}
  - kustomization: {name: blog, spec: {path: ./blog, sourceRef: {kind: GitRepository, name: shop}}}
  - commit:
      shop/banner.yaml: null
      blog/all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: blog, namespace: app}, data: {edition: second}}
  - reconcile: shop
  - expect:
      id: only-those-change
      kustomization: shop
      reason: ReconciliationSucceeded
      gone: [ConfigMap/shop/banner]
      fields: {ConfigMap/app/blog: {/data/edition: second}}
      survives:
        - Namespace/shop
        - ClusterRole/viewer
        - ServiceAccount/shop/web
        - ConfigMap/shop/settings
        - Secret/app/login
        - PersistentVolumeClaim/app/data
