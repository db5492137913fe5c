# An install adopts a Secret that holds data, and fails. `install` is that part of the HelmRelease.
format: 2
steps:
  - use: {file: ../_shared/chart.yaml}
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: app}}
  - plant: Secret/app/db
  - helmRelease:
      name: app/web
      chart: web
      spec: {install: ((install)), values: {secrets: [db], invalid: true}}
  - expect: {id: cause-reported, helmRelease: app/web, message: {has: [without-ports]}}
  - expect: {id: data-survives, survives: [Secret/app/db]}
