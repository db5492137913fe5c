format: 2
title: A release is installed, upgraded twice and keeps its data
tags: [helm, workload]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, old], secrets: [db]}}}
  - plant: Secret/app/db
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [settings, trial], secrets: [db], edition: second}}}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db], edition: third}}}
  - expect:
      id: as-declared
      helmRelease: app/web
      reason: UpgradeSucceeded
      inventory: {is: [ConfigMap/app/settings, Secret/app/db]}
      gone: [ConfigMap/app/old, ConfigMap/app/trial]
