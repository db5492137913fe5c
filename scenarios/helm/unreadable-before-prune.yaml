format: 2
title: An object that leaves the chart is deleted though one read of it fails
tags: [helm, prune]
needs: {helm: "*"}
known:
  - fails: [old-deleted, no-orphan]
    why: Helm takes any error of that read to mean that the object has gone.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, old]}}}
  - inject: {name: blip, api: {from: helm, verb: get, object: ConfigMap/app/old, respond: 500, times: 1}}
  - helmRelease: {name: app/web, chart: web, spec: {upgrade: {strategy: {name: RetryOnFailure, retryInterval: 24h}}}}
  - reconcile: app/web
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded}
  - expect: {id: old-deleted, gone: [ConfigMap/app/old]}
