format: 1
title: A step ends when Kubernetes cannot finish deleting a Namespace
namespaces: [shop]
steps:
  - apply: |
      apiVersion: apiregistration.k8s.io/v1
      kind: APIService
      metadata: {name: v1.prices.shop.example}
      spec:
        group: prices.shop.example
        version: v1
        groupPriorityMinimum: 1000
        versionPriority: 10
        service: {name: prices, namespace: shop}
  - delete: Namespace/shop
  - expect: {id: stuck, terminating: [Namespace/shop]}
