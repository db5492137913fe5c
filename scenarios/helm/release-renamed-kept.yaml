format: 2
title: With `keep` in the chart, a new `releaseName` takes the data over
tags: [helm, uninstall, control]
needs: {helm: "*"}
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: &values {maps: [], secrets: [db], keep: [db]}}}
  - plant: Secret/app/db

  - helmRelease: {name: app/web, chart: web, spec: {releaseName: site, values: *values}}
  - expect: {id: taken-over, helmRelease: app/web, reason: InstallSucceeded, inventory: {is: [Secret/app/db]}}
  - expect: {id: data-survives, survives: [Secret/app/db]}
