format: 2
title: An uninstall also deletes what a failed upgrade was going to
links: [https://github.com/fluxcd/flux2/issues/2299]
tags: [helm, uninstall]
needs: {helm: "*"}
known:
  - fails: [nothing-left, no-orphan]
    why: An uninstall deletes by the newest revision alone.
defence: Fix the release or roll it back before you delete it.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [old]}}}
  - helmRelease: {name: app/web, chart: web, spec: {values: {maps: [new], invalid: true}}}
  - expect: {id: half-applied, helmRelease: app/web, reason: UpgradeFailed, exists: [ConfigMap/app/old, ConfigMap/app/new]}

  - delete: HelmRelease/app/web
  - expect: {id: uninstalled, gone: [HelmRelease/app/web, ConfigMap/app/new]}
  - expect: {id: nothing-left, gone: [ConfigMap/app/old]}
