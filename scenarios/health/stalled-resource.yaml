format: 2
title: A custom resource that stalls fails the health check
tags: [health, control]
namespaces: [app]
steps:
  - use:
      file: _widget.yaml
      with: {status: {conditions: [{type: Reconciling, status: "True"}]}, expressions: []}
  - status:
      object: Widget/app/w
      merge: {conditions: [{type: Stalled, status: "True", reason: OutOfParts}]}
  - join: apps
  - expect:
      id: both-fail
      kustomization: apps
      reason: HealthCheckFailed
      message: {has: ["Widget/app/w status: 'Failed'"]}
      status: {Widget/app/w: Failed}
