format: 2
title: What an upgrade added before a kill goes when the next change drops it
tags: [helm, crash, prune]
needs: {helm: "*"}
known:
  - fails: [trial-deleted, no-orphan]
    why: An upgrade deletes by the last deployed revision, and not by the one that was cut short.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, old]}}}
  - inject: {name: slow, api: {from: helm, verb: delete, object: ConfigMap/app/old, action: hold, times: 1}}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, trial]}}}
  - kill: helm
  - lift: slow
  - expect: {id: half-applied, exists: [ConfigMap/app/trial]}

  - patch: {object: HelmRelease/app/web, merge: {spec: {values: null}}}
  - restart: {controller: helm}
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded, gone: [ConfigMap/app/old]}
  - expect: {id: trial-deleted, gone: [ConfigMap/app/trial]}
