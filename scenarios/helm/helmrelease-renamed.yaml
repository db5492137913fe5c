format: 2
title: A HelmRelease that is renamed and keeps its `releaseName` keeps its data
tags: [helm, ownership, uninstall]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss, honest-status]
    why: The old HelmRelease uninstalls the newest revision, and only then finds that it was not its own.
defence: Suspend the old HelmRelease before you delete it.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - plant: Secret/app/db

  - helmRelease: {name: app/site, chart: web, spec: {releaseName: web, values: {secrets: [db]}}}
  - expect: {id: taken-over, helmRelease: app/site, reason: UpgradeSucceeded}
  - delete: HelmRelease/app/web
  - expect: {id: data-survives, survives: [Secret/app/db]}
