format: 2
title: A suspended HelmRelease changes nothing, and leaves its release when it is deleted
tags: [helm, suspend, control]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db]}}}
  - plant: Secret/app/db

  - helmRelease: {name: app/web, chart: web, spec: {suspend: true}}
  - expect: {id: not-upgraded, helmRelease: app/web, history: [deployed]}
  - delete: HelmRelease/app/web
  - expect: {id: left, gone: [HelmRelease/app/web], survives: [ConfigMap/app/settings, Secret/app/db]}
