format: 2
title: A Secret that is a hook keeps its data through an upgrade
tags: [helm, hook]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-data-loss]
    why: Helm deletes a hook before it creates it again, as documented.
defence: Do not make a hook of what holds data.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      web/templates/db.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: db, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
  - helmRelease: {name: app/web, chart: web}
  - plant: Secret/app/db

  - helmRelease: {name: app/web, chart: web, spec: {values: {edition: second}}}
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded, exists: [Secret/app/db]}
  - expect: {id: data-survives, survives: [Secret/app/db]}
