format: 2
title: The fields of another manager are removed only if a flag names it
tags: [api, drift]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {by: git}}
  - kustomization: {name: apps}
  - patch: {object: ConfigMap/app/a, merge: {data: {note: added}}, fieldManager: dashboard}
  - reconcile: apps
  - expect: {id: kept, cel: {object: ConfigMap/app/a, rule: has(self.data.note)}}
  - restart: {controller: kustomize, flags: [--override-manager=dashboard]}
  - expect: {id: removed, cel: {object: ConfigMap/app/a, rule: "!has(self.data.note)"}}
