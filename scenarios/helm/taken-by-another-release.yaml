format: 2
title: A release that drops an object spares it if another has taken it over
links: [https://github.com/helm/helm/issues/31333]
tags: [helm, ownership]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss, honest-status]
    why: Helm deletes by its own manifest, and does not look whose the object is now.
defence: "Put `helm.sh/resource-policy: keep` on the object in both charts first."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - plant: Secret/app/db
  - helmRelease: {name: app/store, chart: web, spec: {values: {maps: [], secrets: [db]}}}

  - helmRelease: {name: app/web, chart: web}
  - expect: {id: store-is-ready, helmRelease: app/store, reason: InstallSucceeded}
  - expect: {id: data-survives, survives: [Secret/app/db]}
