format: 1
title: A Secret whose value is a policy's word leaves that policy alone
namespaces: [shop]
steps:
  - commit:
      flags.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: flags, namespace: shop}, stringData: {tls: disabled}}"
      ledger.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: ledger, namespace: shop, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}
  - kustomization: {name: shop}
  - commit: {ledger.yaml: null}
  - reconcile: shop
  - expect: {id: spared, survives: [ConfigMap/shop/ledger]}
