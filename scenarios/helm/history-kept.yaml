format: 2
title: An install is tried again although its remediation has kept the history
tags: [helm, remediation]
needs: {helm: "*"}
known:
  - fails: [installed]
    why: Helm finds the name still in use.
defence: "Set `install.replace: true`."
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: ../_shared/chart.yaml}
  - inject: {name: outage, api: {from: helm, object: ConfigMap/app/settings, containing: first, respond: 500, times: 1}}
  - helmRelease: {name: app/web, chart: web, spec: {install: {remediation: {retries: 1}}, uninstall: {keepHistory: true}}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
