format: 2
title: An object that someone deletes comes back only with drift detection
links: [https://github.com/fluxcd/helm-controller/issues/267]
tags: [helm, drift, control]
needs: {helm: "*"}
defence: "Set `driftDetection.mode: enabled`."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - delete: ConfigMap/app/settings
  - reconcile: app/web
  - expect: {id: ready-without-it, helmRelease: app/web, reason: InstallSucceeded, gone: [ConfigMap/app/settings]}

  - helmRelease: {name: app/web, chart: web, spec: {driftDetection: {mode: enabled}}}
  - expect: {id: put-back, helmRelease: app/web, history: [deployed], exists: [ConfigMap/app/settings]}
