format: 2
title: What a failed upgrade added goes when the change is reverted
tags: [helm, prune]
needs: {helm: "*"}
known:
  - fails: [trial-deleted, no-orphan]
    why: An upgrade deletes by the last deployed revision, and not by the one that failed.
defence: "Set `upgrade.remediation.remediateLastFailure: true`, so that a rollback deletes it."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, trial], invalid: true}}}
  - expect: {id: half-applied, helmRelease: app/web, reason: UpgradeFailed, exists: [ConfigMap/app/trial]}

  - helmRelease: {name: app/web, chart: web}
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded, history: [superseded, failed, deployed]}
  - expect: {id: trial-deleted, gone: [ConfigMap/app/trial]}
