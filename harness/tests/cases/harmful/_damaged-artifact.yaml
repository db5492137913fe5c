format: 1
steps:
  - commit:
      apps/cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart, namespace: shop}}"
      apps/till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}}"
  - kustomization: {name: shop, spec: {postBuild: {substitute: {REGION: east-1}}}}
  - inject: {name: damage, partialArtifact: {omit: [apps/till.yaml]}}
  - commit: {NOTES.md: A new revision.}
  - reconcile: shop
  - expect: {id: deleted, kustomization: shop, reason: ReconciliationSucceeded, gone: [ConfigMap/shop/till]}
