format: 2
title: A release is installed only once the one that it depends on is Ready
tags: [helm, dependencies, control]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {dependsOn: [{name: store}]}}
  - expect: {id: waits, helmRelease: app/web, reason: DependencyNotReady, gone: [ConfigMap/app/settings]}

  - helmRelease: {name: app/store, chart: web, spec: {values: {maps: [store]}}}
  - expect: {id: follows, helmRelease: app/web, reason: InstallSucceeded, exists: [ConfigMap/app/settings]}
