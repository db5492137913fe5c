format: 2
title: A layer that is copied stays as it is, whatever `ignore` says
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - source:
      name: apps
      kind: OCIRepository
      spec:
        ignore: stale.yaml
        layerSelector: {mediaType: application/vnd.cncf.flux.content.v1.tar+gzip, operation: copy}
  - reconcile: apps
  - expect: {id: whole, kustomization: apps, reason: ReconciliationSucceeded, survives: [ConfigMap/app/stale]}
