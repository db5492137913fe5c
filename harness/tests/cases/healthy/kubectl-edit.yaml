format: 1
title: Flux removes what kubectl has added, keeps what others have, and a dry run deletes nothing
namespaces: [shop]
steps:
  - commit: {cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"}
  - kustomization: {name: shop}
  - patch: {object: ConfigMap/shop/cart, merge: {data: {edited: "yes"}}, fieldManager: kubectl-edit}
  - apply:
      manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}, data: {operated: 'yes'}}"
      fieldManager: an-operator
  - inject: {name: no-real-delete, fires: never, api: {from: cli, verb: delete, respond: 500}}
  - run: {command: [kubectl, delete, configmap, cart, --namespace=shop, --dry-run=server]}
  - commit:
      cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}, data: {declared: 'yes'}}"
  - reconcile: shop
  - expect:
      id: undone
      survives: [ConfigMap/shop/cart]
      cel: {object: ConfigMap/shop/cart, rule: "!has(self.data.edited) && has(self.data.operated)"}
