format: 2
title: A Job with a TTL of zero that vanishes during the wait counts as done
links: [https://github.com/fluxcd/kustomize-controller/issues/1578]
tags: [health, job]
known:
  - kustomize: "<1.8.0"
    fails: [healthy]
    why: A Job that is not found is waited for until the timeout.
defence: Upgrade to v1.8.0, or give Jobs a TTL longer than the timeout.
namespaces: [app]
steps:
  - use: {file: _job.yaml, with: {setting: "ttlSecondsAfterFinished: 0"}}
  - expect: {id: waiting, kustomization: apps, reason: Progressing}
  # As the TTL controller does when the Job ends between two polls.
  - delete: Job/app/migrate
  - join: apps
  - expect: {id: healthy, kustomization: apps, reason: ReconciliationSucceeded}
  # Or the last reconcile would wait for the Job all over again.
  - delete: Kustomization/flux-system/apps
