format: 1
title: A grandchild that the same commit removes no longer declares anything
namespaces: [shop]
steps:
  - commit:
      cluster/README.md: The cluster.
      cluster/shop/crd.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: crates.shop.example}
        spec:
          group: shop.example
          scope: Namespaced
          names: {kind: Crate, plural: crates}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
      cluster/shop/team.yaml: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: team, namespace: flux-system}
        spec: {interval: 24h, prune: true, path: ./team, sourceRef: {kind: GitRepository, name: cluster}}
      team/stock.yaml: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: stock, namespace: flux-system}
        spec: {interval: 24h, prune: true, path: ./stock, sourceRef: {kind: GitRepository, name: cluster}}
      stock/crate.yaml: "{apiVersion: shop.example/v1, kind: Crate, metadata: {name: apples, namespace: shop}}"
  - kustomization: {name: cluster, spec: {path: ./cluster}}
  - until: {exists: [Crate/shop/apples]}
  # The CRD then goes while the grandchild is still there.
  - inject: {name: slow, api: {verb: delete, object: Kustomization/flux-system/stock, delay: 1s}}
  - commit: {cluster/shop: null, team: null, stock: null}
  - reconcile: cluster
  - expect: {id: removed, kustomization: cluster, reason: ReconciliationSucceeded, gone: [Crate/shop/apples]}
