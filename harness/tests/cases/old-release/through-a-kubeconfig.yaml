format: 1
title: An orphan is seen when Flux reaches the lab through a kubeConfig
known: [{kustomize: "<1.9.0", fails: [no-orphan]}]
namespaces: [shop]
steps:
  - run: {command: [sh, -c, 'kubectl create secret generic spoke --namespace=flux-system --from-file=value.yaml=$KUBECONFIG']}
  - commit:
      cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"
      till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}}"
  - kustomization: {name: shop, spec: {kubeConfig: {secretRef: {name: spoke}}}}
  - inject: {name: refuse, api: {verb: delete, object: ConfigMap/shop/till, respond: 500}}
  - commit: {till.yaml: null}
  - reconcile: shop
  - expect: {id: refused, kustomization: shop, reason: PruneFailed}
