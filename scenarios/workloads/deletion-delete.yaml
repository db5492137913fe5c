format: 2
title: A Kustomization that is deleted under `Delete` takes its objects along, even without `prune`
tags: [workload, deletion]
namespaces: [app]
steps:
  - use: {file: _deleted.yaml, with: {policy: Delete, prune: false}}
  - expect: {id: as-the-policy-says, gone: [ConfigMap/app/first, ConfigMap/app/second]}
