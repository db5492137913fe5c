format: 2
title: A repository cannot make Flux read a file of the controller's
tags: [api, tenancy]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit:
      apps/kustomization.yaml: |
        resources: [kept.yaml]
        configMapGenerator: [{name: leak, namespace: app, files: [/proc/version]}]
  - use:
      file: ../_shared/refused.yaml
      with:
        id: not-read
        spec: {path: ./apps}
        reason: BuildFailed
        cause: /proc/version
  - use:
      file: ../_shared/refused.yaml
      with:
        id: path-stays-inside
        spec: {path: ../../../../../../../../../../../../../../../../proc/sys/kernel}
        reason: ArtifactFailed
        cause: not found
