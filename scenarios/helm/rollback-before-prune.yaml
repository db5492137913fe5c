format: 2
title: An upgrade that fails before it has deleted anything is rolled back
links: [https://github.com/helm/helm/issues/8741]
tags: [helm, remediation]
needs: {helm: "*"}
known:
  - helm: "<1.5.0"
    fails: [rolled-back]
    why: Helm refuses to roll back over a live object that the failed revision does not list.
defence: Upgrade to helm-controller v1.5.5 or later.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, old]}}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {upgrade: {remediation: {remediateLastFailure: true}}, values: {maps: [settings, new], invalid: true}}
  - expect: {id: old-survives, survives: [ConfigMap/app/old]}
  - expect: {id: rolled-back, helmRelease: app/web, reason: RollbackSucceeded, gone: [ConfigMap/app/new]}
