format: 2
title: A ConfigMap or a Secret of variables that is missing prunes nothing, unless it is optional
tags: [api, substitution]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: needs-its-config-map
        spec: {path: ./apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: absent}]}}
        reason: BuildFailed
        cause: absent
  - use:
      file: ../_shared/refused.yaml
      with:
        id: needs-its-secret
        spec: {path: ./apps, postBuild: {substituteFrom: [{kind: Secret, name: absent}]}}
        reason: BuildFailed
        cause: absent
  - kustomization:
      name: apps
      spec:
        path: ./apps
        postBuild:
          substituteFrom: [{kind: ConfigMap, name: absent, optional: true}, {kind: Secret, name: absent, optional: true}]
  - use: {file: ../_shared/pruned.yaml}
