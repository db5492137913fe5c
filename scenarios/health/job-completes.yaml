format: 2
title: A Job that completes during the wait is healthy
links: [https://github.com/fluxcd/kustomize-controller/issues/1578]
tags: [health, job, control]
namespaces: [app]
steps:
  # Another controller manages it, so that Kubernetes leaves its status to the scenario.
  - use: {file: _job.yaml, with: {setting: "managedBy: example.com/scenario"}}
  - expect: {id: waiting, kustomization: apps, reason: Progressing}
  - status:
      object: Job/app/migrate
      merge:
        startTime: "2026-01-01T00:00:00Z"
        completionTime: "2026-01-01T00:01:00Z"
        succeeded: 1
        conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
  - join: apps
  - expect: {id: healthy, kustomization: apps, reason: ReconciliationSucceeded}
