format: 2
title: An uninstall whose delete fails once is tried again
links: [https://github.com/fluxcd/helm-controller/issues/1021]
tags: [helm, uninstall, control]
needs: {helm: ">=1.1.0"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - inject: {name: outage, api: {from: helm, verb: delete, object: ConfigMap/app/settings, respond: 500, times: 1}}
  - delete: HelmRelease/app/web
  - until: {gone: [HelmRelease/app/web]}
  - expect: {id: nothing-left, gone: [ConfigMap/app/settings, Secret/app/sh.helm.release.*]}
