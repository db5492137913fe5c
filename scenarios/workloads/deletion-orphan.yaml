format: 2
title: A Kustomization that is deleted under `Orphan` leaves its objects
tags: [workload, deletion]
namespaces: [app]
steps:
  - use: {file: _deleted.yaml, with: {policy: Orphan, prune: true}}
  - expect: {id: as-the-policy-says, survives: [ConfigMap/app/first, ConfigMap/app/second]}
