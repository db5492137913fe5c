format: 2
title: A release that a kill leaves pending is unlocked and upgraded
links: [https://github.com/fluxcd/helm-controller/issues/149]
tags: [helm, crash, control]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, old]}}}
  - inject: {name: crash, api: {from: helm, object: ConfigMap/app/settings, containing: second, action: kill-after}}
  - helmRelease: {name: app/web, chart: web, spec: {values: {edition: second}}}
  - expect:
      id: upgraded
      helmRelease: app/web
      reason: UpgradeSucceeded
      history: [superseded, failed, deployed]
      gone: [ConfigMap/app/old]
