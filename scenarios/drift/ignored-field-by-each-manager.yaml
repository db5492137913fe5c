format: 2
title: An ignored field keeps an edit of any tool, with or without other drift, and a new object gets git's value
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: kubectl-alone}, data: {ignored: git, other: git}}
          - {<<: *map, metadata: {name: kubectl-with-drift}}
          - {<<: *map, metadata: {name: operator-alone}}
          - {<<: *map, metadata: {name: applier-with-drift}}
          - {<<: *map, metadata: {name: annotated, annotations: {example.com/ignored: git}}}
          - {<<: *map, metadata: {name: deleted}}
  - kustomization:
      name: apps
      spec:
        targetNamespace: app
        ignore: [{paths: [/data/ignored]}, {paths: [/metadata/annotations/example.com~1ignored], target: {name: annotated}}]
  - patch: {object: ConfigMap/app/kubectl-alone, merge: {data: {ignored: hand}}, fieldManager: kubectl-edit}
  - patch: {object: ConfigMap/app/kubectl-with-drift, merge: {data: {ignored: hand, other: hand}}, fieldManager: kubectl-edit}
  - patch: {object: ConfigMap/app/operator-alone, merge: {data: {ignored: hand}}, fieldManager: operator}
  - apply:
      fieldManager: operator
      manifests: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: applier-with-drift, namespace: app}, data: {ignored: hand, other: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: annotated, namespace: app, annotations: {example.com/ignored: hand}}, data: {ignored: hand, other: hand}}
  - delete: ConfigMap/app/deleted
  - reconcile: apps
  - expect: &kept
      id: kept
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        ConfigMap/app/kubectl-alone: &edited {/data/ignored: hand, /data/other: git}
        ConfigMap/app/kubectl-with-drift: *edited
        ConfigMap/app/operator-alone: *edited
        ConfigMap/app/applier-with-drift: *edited
        ConfigMap/app/annotated: {<<: *edited, /metadata/annotations/example.com~1ignored: hand}
        ConfigMap/app/deleted: {/data/ignored: git}
  - reconcile: apps
  - expect: {<<: *kept, id: still-kept}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - expect: {id: undone-without-the-rule, cel: {object: ConfigMap/app/*, rule: self.data.ignored == 'git'}}
