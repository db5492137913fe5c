format: 1
steps:
  - apply: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: crates.shop.example}
      spec:
        group: shop.example
        scope: Namespaced
        names: {kind: Crate, plural: crates}
        versions:
          - {name: v1, served: ((old)), storage: ((old)), schema: {openAPIV3Schema: {type: object}}}
          - {name: v2, served: ((new)), storage: ((new)), schema: {openAPIV3Schema: {type: object}}}
