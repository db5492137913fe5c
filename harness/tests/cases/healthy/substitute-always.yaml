format: 1
title: A field that the flux CLI does not know yet still counts
needs: {kustomize: ">=1.9.0"}
namespaces: [shop]
steps:
  - commit:
      cart.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: "cart-${SIZE:=small}", namespace: shop}}'
  - kustomization: {name: shop, spec: {postBuild: {substituteStrategy: Always}}}
  - expect: {id: defaulted, kustomization: shop, inventory: {is: [ConfigMap/shop/cart-small]}}
