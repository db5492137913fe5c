format: 1
title: A committed GitRepository can name another of the lab's repositories
namespaces: [shop]
steps:
  - repository: tenant
  - commit: {cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"}
  - repository: default
  - commit:
      tenant.yaml: |
        apiVersion: source.toolkit.fluxcd.io/v1
        kind: GitRepository
        metadata: {name: tenant, namespace: flux-system}
        spec: {interval: 24h, url: "((git.url.tenant))", ref: {branch: main}}
        ---
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: tenant, namespace: flux-system}
        spec: {interval: 24h, prune: true, sourceRef: {kind: GitRepository, name: tenant}}
  - kustomization: {name: cluster}
  - expect: {id: applied, kustomization: tenant, inventory: {is: [ConfigMap/shop/cart]}}
  - repository: tenant
  - commit: {cart.yaml: null, till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}}"}
  - reconcile: tenant
  - expect: {id: followed, exists: [ConfigMap/shop/till], gone: [ConfigMap/shop/cart]}
