format: 2
title: One failed object ends the health check at once, unless DisableFailFastBehavior has it wait for the others
tags: [api, health]
namespaces: [app]
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      widgets.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: failed, namespace: app}}
        ---
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: slow, namespace: app}}
  - kustomization: {name: apps}
  - status: {object: Widget/app/failed, merge: {conditions: [{type: Stalled, status: "True"}]}}
  - status: {object: Widget/app/slow, merge: {conditions: [{type: Reconciling, status: "True"}]}}
  - kustomization: {name: apps, spec: {wait: true, timeout: 1m}}
  - expect: {id: fails-at-once, kustomization: apps, reason: HealthCheckFailed, message: {has: [Widget/app/failed], lacks: [Widget/app/slow]}}

  - detach: apps
  - restart: {controller: kustomize, featureGates: {DisableFailFastBehavior: true}}
  - expect: {id: waits-for-the-other, kustomization: apps, reason: Progressing}
  - status: {object: Widget/app/slow, merge: {conditions: []}}
  - join: apps
  - expect: {id: fails-in-the-end, kustomization: apps, reason: HealthCheckFailed, message: {has: [Widget/app/failed]}}
