format: 1
title: Leases and Events that git declares are recorded like any object
namespaces: [shop]
steps:
  - commit:
      lease.yaml: "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader, namespace: shop}}"
      event.yaml: "{apiVersion: v1, kind: Event, metadata: {name: opened, namespace: shop}, involvedObject: {namespace: shop}}"
  - kustomization: {name: shop}
  - expect: {id: applied, kustomization: shop, reason: ReconciliationSucceeded, exists: [Lease/shop/leader, Event/shop/opened]}
  - commit: {lease.yaml: null}
  - reconcile: shop
  - expect: {id: pruned, gone: [Lease/shop/leader]}
