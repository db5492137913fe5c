format: 2
title: A ServiceAccount that does not exist lets nothing be applied or pruned
tags: [api, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: nothing-pruned
        spec: {path: ./apps, serviceAccountName: absent}
        reason: ReconciliationFailed
        cause: absent
