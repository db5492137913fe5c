format: 2
title: What a rollback fails to delete goes with the next upgrade
tags: [helm, remediation, prune]
needs: {helm: "*"}
known:
  - fails: [trial-deleted, no-orphan]
    why: Neither the rollback's revision nor the last deployed one lists the object.
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - inject: {name: block, denyDelete: {objects: [ConfigMap/app/trial]}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {upgrade: {remediation: {remediateLastFailure: true}}, values: {maps: [settings, trial], invalid: true}}
  - lift: block

  - helmRelease: {name: app/web, chart: web, spec: {values: {edition: second}}}
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded}
  - expect: {id: trial-deleted, gone: [ConfigMap/app/trial]}
