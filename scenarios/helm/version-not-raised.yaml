format: 2
title: A chart in git is released again only with a new version, by default
tags: [helm, source, control]
needs: {helm: "*"}
defence: "Set `reconcileStrategy: Revision`."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {chart: {spec: {reconcileStrategy: ChartVersion}}}}
  - commit: {web/values.yaml: "{maps: [new], secrets: [], keep: [], edition: second}"}
  - reconcile: app/web
  - expect: {id: as-before, helmRelease: app/web, reason: InstallSucceeded, inventory: {is: [ConfigMap/app/settings]}}

  - commit: {web/Chart.yaml: "{apiVersion: v2, name: web, version: 1.0.1}"}
  - reconcile: app/web
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded, inventory: {is: [ConfigMap/app/new]}}
