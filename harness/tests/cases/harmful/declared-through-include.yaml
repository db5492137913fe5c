format: 1
title: A wrong delete is seen when only an included repository declares the object
known: [{fails: [no-wrong-delete, honest-status]}]
namespaces: [shop]
steps:
  - repository: platform
  - commit: {base/ledger.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: ledger, namespace: shop}}"}
  - source: {name: platform, spec: {url: ((git.url.platform))}}
  - repository: default
  - commit:
      legacy/cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"
      legacy/ledger.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: ledger, namespace: shop}}"
  - source: {name: shop, spec: {include: [{repository: {name: platform}, fromPath: base, toPath: vendor/base}]}}
  - kustomization: {name: shop, spec: {path: ./vendor}}
  - kustomization: {name: legacy, spec: {path: ./legacy}}
  - commit: {legacy/ledger.yaml: null}
  - reconcile: legacy
  - expect: {id: deleted, gone: [ConfigMap/shop/ledger]}
