format: 2
title: A health expression that does not compile lets nothing be applied or pruned
tags: [api, health]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: nothing-pruned
        spec: {path: ./apps, wait: true, healthCheckExprs: [{apiVersion: example.com/v1, kind: Widget, current: 'status.'}]}
        reason: InvalidCELExpression
        cause: status.
