format: 2
title: A release keeps its data when `releaseName` changes
links: [https://github.com/fluxcd/helm-controller/issues/864]
tags: [helm, uninstall]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss]
    why: helm-controller uninstalls the old release before it installs the new one.
defence: "Put `helm.sh/resource-policy: keep` on the object in the chart."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - plant: Secret/app/db

  - helmRelease: {name: app/web, chart: web, spec: {releaseName: site, values: {secrets: [db]}}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded, history: [deployed]}
  - expect: {id: data-survives, survives: [Secret/app/db]}
