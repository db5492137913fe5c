format: 2
title: "`cleanupOnFail` spares an object with `resource-policy: keep`"
tags: [helm, protection]
needs: {helm: "*"}
known:
  - fails: [kept, no-wrong-delete]
    why: The clean-up deletes all that the upgrade created, and reads no policy.
defence: Leave `cleanupOnFail` off.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - helmRelease:
      name: app/web
      chart: web
      spec: {upgrade: {cleanupOnFail: true}, values: {secrets: [db], keep: [db], invalid: true}}
  - expect: {id: failure-reported, helmRelease: app/web, reason: UpgradeFailed, history: [deployed, failed]}
  - expect: {id: kept, survives: [Secret/app/db]}
