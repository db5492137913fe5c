# A CRD with these `annotations` leaves git along with a protected resource of its kind.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: ((annotations))}}
  - commit:
      widget.yaml: |
        apiVersion: example.com/v1
        kind: Widget
        metadata: {name: db, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
  - kustomization: {name: apps}
  - expect: {id: synced, kustomization: apps, inventory: {has: [Widget/app/db]}}

  - commit: {widget.yaml: null, crds/widgets.yaml: null}
  - reconcile: apps
  - expect:
      id: released
      describes: ((describes))
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: []}
  - expect: {id: child-survives, survives: [Widget/app/db]}
