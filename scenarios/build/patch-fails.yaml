format: 2
title: A patch that does not fit prunes nothing, and one that deletes an object prunes just that
tags: [api, build]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: nothing-pruned
        spec: {path: ./apps, patches: [{target: {name: stale}, patch: "- {op: remove, path: /missing}"}]}
        reason: BuildFailed
        cause: nonexistent key
  - kustomization:
      name: apps
      spec:
        path: ./apps
        patches:
          - patch: "{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}"
  - use: {file: ../_shared/pruned.yaml}
