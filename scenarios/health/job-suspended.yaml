format: 2
title: A suspended Job does not fail the wait
links: [https://github.com/fluxcd/kustomize-controller/issues/1578]
tags: [health, job]
known:
  - kustomize: "<1.8.0"
    fails: [healthy]
    why: A suspended Job is taken for one in progress.
defence: Upgrade to v1.8.0.
namespaces: [app]
steps:
  - use: {file: _job.yaml, with: {setting: "suspend: true"}}
  - status:
      object: Job/app/migrate
      merge: {conditions: [{type: Suspended, status: "True", reason: JobSuspended}]}
  - join: apps
  - expect: {id: healthy, kustomization: apps, reason: ReconciliationSucceeded}
  # Or the last reconcile would wait for the Job all over again.
  - delete: Kustomization/flux-system/apps
