format: 2
title: A reconcile of the same revision undoes edits, and brings back what a person deleted
tags: [api, drift]
namespaces: [app]
steps:
  - commit:
      edited.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: edited, namespace: app, labels: {by: git}}, data: {by: git}}
      deleted.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: deleted, namespace: app}}
  - kustomization: {name: apps}
  - patch: {object: ConfigMap/app/edited, merge: {metadata: {labels: {by: person}}, data: {by: person}}}
  - delete: ConfigMap/app/deleted
  - reconcile: apps
  - expect:
      id: corrected
      exists: [ConfigMap/app/deleted]
      cel: {object: ConfigMap/app/edited, rule: "self.data.by == 'git' && self.metadata.labels.by == 'git'"}
