format: 1
title: A new spec.ignore changes what is declared at the same commit
namespaces: [shop]
steps:
  - commit:
      cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"
      till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}}"
  - kustomization: {name: shop}
  - source: {name: shop, spec: {ignore: /till.yaml}}
  - reconcile: shop
  - expect: {id: pruned, kustomization: shop, inventory: {is: [ConfigMap/shop/cart]}, gone: [ConfigMap/shop/till]}
