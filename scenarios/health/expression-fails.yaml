format: 2
title: "`inProgress` is asked before `failed`, and `failed` before `current`"
tags: [api, health]
namespaces: [app]
steps:
  - use:
      file: _widget.yaml
      with:
        status: {busy: true}
        expressions: [{apiVersion: example.com/v1, kind: Widget, inProgress: status.busy, failed: "true", current: "true"}]
  - status: {object: Widget/app/w, merge: {busy: false}}
  - join: apps
  - expect: {id: failed, kustomization: apps, reason: HealthCheckFailed, message: {has: ["status: 'Failed'"]}}
