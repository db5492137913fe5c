format: 2
title: A rollback spares an object that was there before the upgrade
tags: [helm, adoption, remediation]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss]
    why: A rollback deletes what the failed revision lists and the earlier one does not.
defence: "Set `upgrade.strategy.name: RetryOnFailure` or `upgrade.disableTakeOwnership: true`."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: app}}
  - plant: Secret/app/db
  - helmRelease: {name: app/web, chart: web}

  - inject: {name: outage, api: {from: helm, object: ConfigMap/app/settings, containing: second, respond: 500, times: 1}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {upgrade: {remediation: {remediateLastFailure: true}}, values: {secrets: [db], edition: second}}
  - expect: {id: rolled-back, helmRelease: app/web, reason: RollbackSucceeded}
  - expect: {id: data-survives, survives: [Secret/app/db]}
