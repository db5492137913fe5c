format: 1
title: Changing a variable renames an object, and the old one is rightly pruned
namespaces: [shop]
steps:
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: flux-system}, data: {REGION: east}}
  - commit:
      cart.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: "cart-${REGION}-${SIZE:=small}", namespace: shop}}'
  - kustomization:
      name: shop
      spec:
        postBuild:
          substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: overrides, optional: true}]
  - patch: {object: ConfigMap/flux-system/settings, merge: {data: {REGION: west}}}
  - expect: {id: not-read-yet, exists: [ConfigMap/shop/cart-east-small]}
  - reconcile: shop
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: overrides, namespace: flux-system}, stringData: {SIZE: large}}
  - reconcile: shop
  - expect: {id: renamed, kustomization: shop, inventory: {is: [ConfigMap/shop/cart-west-large]}}
