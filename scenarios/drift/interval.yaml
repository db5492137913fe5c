format: 2
title: Drift is undone at the next interval, with no commit and no request
tags: [api, drift]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {by: git}}
  - kustomization: {name: apps, spec: {interval: 1s}}
  - patch: {object: ConfigMap/app/a, merge: {data: {by: person}}}
  - until: {cel: {object: ConfigMap/app/a, rule: self.data.by == 'git'}}
  - expect: {id: undone-in-place, survives: [ConfigMap/app/a]}
