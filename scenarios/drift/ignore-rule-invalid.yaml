format: 2
title: An ignore rule that cannot be understood stops the apply, and prunes nothing
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: bad-selector
        spec: {path: ./apps, ignore: [{paths: [/data], target: {name: "kept("}}]}
        reason: ReconciliationFailed
        cause: kept(
