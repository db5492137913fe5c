format: 2
title: A failed upgrade is rolled back, and the next one succeeds
tags: [helm, workload, remediation]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - helmRelease:
      name: app/web
      chart: web
      spec: {upgrade: {remediation: {remediateLastFailure: true}}, values: {maps: [settings, trial], invalid: true}}
  - expect: {id: rolled-back, helmRelease: app/web, reason: RollbackSucceeded, gone: [ConfigMap/app/trial]}
  - helmRelease: {name: app/web, chart: web, spec: {values: {edition: second}}}
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded, survives: [ConfigMap/app/settings]}
