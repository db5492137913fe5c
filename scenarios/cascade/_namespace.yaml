# A Namespace with these `annotations` leaves git along with a protected ConfigMap in it.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - commit:
      README.md: The apps.
      app.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: app, annotations: ((annotations))}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
  - kustomization: {name: apps}
  - expect: {id: synced, kustomization: apps, inventory: {is: [Namespace/app, ConfigMap/app/db]}}

  - commit: {app.yaml: null}
  - reconcile: apps
  - expect:
      id: released
      describes: ((describes))
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: []}
  - expect: {id: child-survives, survives: [ConfigMap/app/db]}
