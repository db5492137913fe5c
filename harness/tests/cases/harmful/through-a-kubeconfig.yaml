format: 1
title: An orphan is seen when Flux reaches the lab through a kubeConfig
known: [{fails: [no-orphan]}]
namespaces: [shop]
steps:
  - run: {command: [sh, -c, 'kubectl create secret generic spoke --namespace=flux-system --from-file=value.yaml=$KUBECONFIG']}
  - commit: {README.md: Nothing yet.}
  - kustomization: {name: shop, spec: {kubeConfig: {secretRef: {name: spoke}}}}
  - inject: {name: refuse, api: {verb: apply, object: ConfigMap/shop/till, respond: 500}}
  - commit:
      cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"
      till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}}"
  - reconcile: shop
  - expect: {id: half-applied, kustomization: shop, reason: ReconciliationFailed, exists: [ConfigMap/shop/cart]}
  - commit: {cart.yaml: null, till.yaml: null}
  - reconcile: shop
