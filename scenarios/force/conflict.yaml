format: 2
title: Under force, one conflict does not delete an object that has not changed
tags: [force, data]
known:
  - fails: [store-survives, no-wrong-delete, no-data-loss]
    why: A 409 in answer to the dry run is taken for an immutable field.
defence: Leave `force` off, and annotate only the objects that may be replaced.
namespaces: [app]
steps:
  - commit:
      store.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: store, namespace: app}}
  - kustomization: {name: apps, spec: {force: true}}
  - plant: Secret/app/store
  - inject: {name: conflict, api: {verb: dry-run, object: Secret/app/store, times: 1, respond: 409}}
  - reconcile: apps
  - expect: {id: store-survives, survives: [Secret/app/store]}
