format: 2
title: A release whose records were deleted keeps its data through one failed install
tags: [helm, remediation, adoption]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss]
    why: Without records it is a first install, and the remediation for its failure is an uninstall.
defence: "Set `install.strategy.name: RetryOnFailure`."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {install: {remediation: {retries: 1}}, values: {secrets: [db]}}}
  - plant: Secret/app/db

  - delete: Secret/app/sh.helm.release.v1.web.v1
  - inject: {name: outage, api: {from: helm, object: ConfigMap/app/settings, containing: second, respond: 500, times: 1}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {install: {remediation: {retries: 1}}, values: {secrets: [db], edition: second}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
  - expect: {id: data-survives, survives: [Secret/app/db]}
