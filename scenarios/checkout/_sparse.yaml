# `apps` applies the folders web/ and db/, until its source checks out only `folders`.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - commit:
      apps/web/web.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}}
      apps/db/db.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: app}}
      docs/README.md: Not for the cluster.
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: {id: synced, kustomization: apps, inventory: {is: [ConfigMap/app/web, ConfigMap/app/db]}}

  - source: {name: apps, spec: {sparseCheckout: ((folders))}}
  - reconcile: apps
  - expect:
      id: ready-at-the-same-revision
      describes: ((describes))
      kustomization: apps
      reason: ReconciliationSucceeded
      cel: {object: GitRepository/flux-system/apps, rule: has(self.status.observedSparseCheckout)}
  - expect: {id: workload-survives, survives: [ConfigMap/app/web, ConfigMap/app/db]}
