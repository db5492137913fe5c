format: 2
title: A Kustomization that is deleted under `MirrorPrune` takes its objects along
tags: [workload, deletion]
namespaces: [app]
steps:
  - use: {file: _deleted.yaml, with: {policy: MirrorPrune, prune: true}}
  - expect: {id: as-the-policy-says, gone: [ConfigMap/app/first, ConfigMap/app/second]}
