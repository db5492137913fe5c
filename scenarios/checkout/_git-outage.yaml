# The git server has this `outage` when the next commit is due.
format: 2
steps:
  - use: {file: ../_shared/synced.yaml}
  - inject: {name: outage, git: ((outage))}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect:
      id: keeps-its-artifact
      source: apps
      reason: GitOperationFailed
      cel: {object: GitRepository/flux-system/apps, rule: has(self.status.artifact)}
  - expect: {id: nothing-pruned, survives: [ConfigMap/app/kept, ConfigMap/app/stale]}

  - lift: outage
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}
