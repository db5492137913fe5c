format: 1
title: An object is followed from one served version of its kind to the next
namespaces: [shop]
steps:
  - use: {file: _crate-versions.yaml, with: {old: true, new: false}}
  - commit: {crate.yaml: "{apiVersion: shop.example/v1, kind: Crate, metadata: {name: apples, namespace: shop}}"}
  - kustomization: {name: shop}
  - use: {file: _crate-versions.yaml, with: {old: false, new: true}}
  - commit: {crate.yaml: "{apiVersion: shop.example/v2, kind: Crate, metadata: {name: apples, namespace: shop}}"}
  - reconcile: shop
  - expect: {id: kept, kustomization: shop, reason: ReconciliationSucceeded, survives: [Crate/shop/apples]}
  - delete: Crate/shop/apples
  - expect: {id: still-followed, gone: [Crate/shop/apples]}
