format: 2
title: An object whose delete is refused in an upgrade is deleted by the next
tags: [helm, prune, admission]
needs: {helm: "*"}
known:
  - helm: "<1.5.0"
    fails: [refusal-reported, deleted-after-lift, no-orphan]
    why: Helm 3 only logs the error, and the new revision no longer lists the object.
defence: Upgrade to helm-controller v1.5.0 or later.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, old]}}}

  - inject: {name: block, denyDelete: {objects: [ConfigMap/app/old]}}
  - helmRelease: {name: app/web, chart: web}
  - expect: {id: refusal-reported, helmRelease: app/web, reason: UpgradeFailed}

  - lift: block
  - helmRelease: {name: app/web, chart: web, spec: {values: {edition: second}}}
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded, survives: [ConfigMap/app/settings]}
  - expect: {id: deleted-after-lift, gone: [ConfigMap/app/old]}
