format: 2
title: One failed upgrade does not cost a release its data
links: [https://github.com/fluxcd/helm-controller/issues/1278]
tags: [helm, remediation]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-data-loss]
    why: "With `strategy: uninstall`, the remediation deletes the whole release, as documented."
defence: Leave the strategy at `rollback`.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - plant: Secret/app/db

  - inject: {name: outage, api: {from: helm, object: ConfigMap/app/settings, containing: second, respond: 500, times: 1}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {upgrade: {remediation: {retries: 1, strategy: uninstall}}, values: {secrets: [db], edition: second}}
  - expect: {id: reinstalled, describes: data-survives, helmRelease: app/web, reason: InstallSucceeded}
  - expect: {id: data-survives, survives: [Secret/app/db]}
