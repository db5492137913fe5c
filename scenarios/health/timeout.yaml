format: 2
title: A health check of an object that is missing fails after `timeout`
tags: [api, health]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  # Without a timeout of its own it would wait for the interval less 30 seconds.
  - kustomization:
      name: apps
      spec:
        path: ./apps
        interval: 75s
        timeout: 30s
        healthChecks: [{apiVersion: v1, kind: ConfigMap, namespace: app, name: absent}]
  - until: {kustomization: apps, events: {has: [HealthCheckFailed]}}
  - expect:
      id: gives-up-in-time
      kustomization: apps
      reason: HealthCheckFailed
      events: {has: [failed after 3]}
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]
  - kustomization: {name: apps, spec: {path: ./apps}}
