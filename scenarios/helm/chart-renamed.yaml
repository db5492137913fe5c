format: 2
title: A release keeps its data when its chart gets another name
links: [https://github.com/fluxcd/helm-controller/issues/870]
tags: [helm, uninstall]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss]
    why: helm-controller uninstalls the release and installs it again.
defence: "Put `helm.sh/resource-policy: keep` on the object in the chart."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - plant: Secret/app/db

  - commit: {web/Chart.yaml: "{apiVersion: v2, name: site, version: 1.0.0}"}
  - reconcile: app/web
  - expect: {id: reinstalled, describes: data-survives, helmRelease: app/web, reason: InstallSucceeded, history: [deployed]}
  - expect: {id: data-survives, survives: [Secret/app/db]}
