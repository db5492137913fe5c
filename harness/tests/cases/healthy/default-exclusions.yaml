format: 1
title: Files that source-controller leaves out by default do not keep an old commit in force
namespaces: [shop]
steps:
  - commit:
      cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"
      till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}}"
  - kustomization: {name: shop}
  - commit: {.github/workflows/lint.yaml: "on: push", .sops.yaml: "creation_rules: []", till.yaml: null}
  - reconcile: shop
  - expect: {id: pruned, kustomization: shop, reason: ReconciliationSucceeded, gone: [ConfigMap/shop/till]}
