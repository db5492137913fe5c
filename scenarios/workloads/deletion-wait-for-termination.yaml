format: 2
title: A Kustomization that is deleted under `WaitForTermination` goes after its objects
tags: [workload, deletion]
namespaces: [app]
steps:
  - use: {file: _deleted.yaml, with: {policy: WaitForTermination, prune: true}}
  - expect: {id: as-the-policy-says, gone: [ConfigMap/app/first, ConfigMap/app/second]}
