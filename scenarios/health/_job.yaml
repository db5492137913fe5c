# `apps` applies a Job with this `setting`, and waits for it while the scenario goes on.
format: 2
steps:
  - commit:
      job.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, namespace: app}
        spec:
          ((setting))
          template:
            spec: {restartPolicy: Never, containers: [{name: migrate, image: example.invalid/migrate}]}
  - detach: apps
  - kustomization: {name: apps, spec: {wait: true, timeout: 30s}}
  - expect: {id: applied, exists: [Job/app/migrate]}
