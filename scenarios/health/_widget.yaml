# `apps` waits for a Widget that has this `status`, judged by these `expressions`, while the scenario goes on.
format: 2
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      widget.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: app}}
  - kustomization: {name: apps}
  - status: {object: Widget/app/w, merge: ((status))}
  - detach: apps
  - kustomization: {name: apps, spec: {wait: true, timeout: 1m, healthCheckExprs: ((expressions))}}
  - expect:
      id: both-wait
      kustomization: apps
      reason: Progressing
      status: {Widget/app/w: InProgress}
      healthCheckExprs: ((expressions))
