format: 2
title: A resource whose CRD is gone can leave git after the controller has restarted
tags: [cascade, prune]
known:
  - kustomize: ">=1.9.0"
    fails: [recovers]
    why: An object whose kind is unknown counts as not deleted, so it stays in the inventory for good.
defence: Remove resources from git before their CRD, or put the CRD back for one reconcile.
namespaces: [app]
steps:
  - use: {file: _crd-deleted.yaml}
  - restart: {controller: kustomize}
  - commit: {apps/widget.yaml: null}
  - reconcile: apps
  - expect: {id: fails-once, describes: recovers, kustomization: apps, reason: PruneFailed, message: {has: [Widget]}}
  - reconcile: apps
  - expect: {id: recovers, kustomization: apps, reason: ReconciliationSucceeded, inventory: {is: []}}
