format: 2
title: A resource whose CRD is gone can leave git while the controller remembers the kind
tags: [cascade, control]
namespaces: [app]
steps:
  - use: {file: _crd-deleted.yaml}
  - commit: {apps/widget.yaml: null}
  - reconcile: apps
  - expect: {id: recovers, kustomization: apps, reason: ReconciliationSucceeded, inventory: {is: []}}
