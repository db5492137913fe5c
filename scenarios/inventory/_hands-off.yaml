# A person sets `annotation` on `stale`, and then it leaves git.
format: 2
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {annotations: ((annotation))}}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: released, kustomization: apps, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/kept]}}
  - expect: {id: spared, survives: [ConfigMap/app/stale]}
