format: 2
title: A resource that CEL judges is waited for until its expression holds
tags: [health, control]
namespaces: [app]
steps:
  # kstatus alone would call it Current from the start.
  - use:
      file: _widget.yaml
      with:
        status: {phase: Provisioning}
        expressions: &expressions
          - {apiVersion: example.com/v1, kind: Widget, failed: status.phase == 'Broken', current: status.phase == 'Up'}
  - status: {object: Widget/app/w, merge: {phase: Up}}
  - wait: {id: we-see-health, objects: [Widget/app/w], failFast: true, healthCheckExprs: *expressions}
  - join: apps
  - expect: {id: flux-sees-health, kustomization: apps, reason: ReconciliationSucceeded}
