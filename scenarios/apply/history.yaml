format: 2
title: The history has the last five results, newest first, and counts a repeated one once
tags: [api, apply]
namespaces: [app]
steps:
  - commit: {a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app, labels: {edition: "${EDITION}"}}}'}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: first}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: second}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: third}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: fourth}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: fifth}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: no label}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: third}}}}
  - expect:
      id: last-five
      fields:
        Kustomization/flux-system/apps:
          /status/history/0/totalReconciliations: 2
          /status/history/1/lastReconciledStatus: ReconciliationFailed
          /status/history/4/lastReconciledStatus: ReconciliationSucceeded
          /status/history/5: null
