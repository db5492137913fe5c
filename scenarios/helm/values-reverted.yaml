format: 2
title: A release is Ready again when values that broke its render are reverted
links: [https://github.com/fluxcd/helm-controller/issues/1369]
tags: [helm, status]
needs: {helm: "*"}
known:
  - helm: "<1.5.0"
    fails: [ready-again]
    why: The release is in sync, so no action follows that would replace the failure in its status.
defence: Run `flux reconcile helmrelease --force`.
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}
  - helmRelease: {name: app/web, chart: web, spec: {values: {keep: 1}}}
  - expect: {id: failure-reported, helmRelease: app/web, reason: UpgradeFailed, history: [deployed]}

  - helmRelease: {name: app/web, chart: web}
  - expect: {id: ready-again, helmRelease: app/web, reason: UpgradeSucceeded}
