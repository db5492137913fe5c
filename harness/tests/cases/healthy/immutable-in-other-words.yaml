format: 1
title: Force may replace an object whose CRD words its immutability in its own way
namespaces: [shop]
steps:
  - commit:
      crd.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: crates.shop.example}
        spec:
          group: shop.example
          scope: Namespaced
          names: {kind: Crate, plural: crates}
          versions:
            - name: v1
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    slots: {type: integer, x-kubernetes-validations: [{rule: self <= oldSelf, message: wächst nicht}]}
      crate.yaml: "{apiVersion: shop.example/v1, kind: Crate, metadata: {name: apples, namespace: shop}, slots: 6}"
  - kustomization: {name: shop, spec: {force: true}}
  - commit:
      crate.yaml: "{apiVersion: shop.example/v1, kind: Crate, metadata: {name: apples, namespace: shop}, slots: 12}"
  - reconcile: shop
  - expect: {id: replaced, cel: {object: Crate/shop/apples, rule: self.slots == 12}}
