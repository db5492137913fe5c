format: 2
title: An update from git leaves an ignored field as it is, whoever has changed it
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - use: {file: _web.yaml, with: {image: "example.invalid/web:1"}}
  - kustomization:
      name: apps
      spec:
        ignore:
          - paths: [/spec/revisionHistoryLimit, /spec/minReadySeconds, /spec/template/spec/containers/1/resources]
  - patch: {object: Deployment/app/web, merge: {spec: {revisionHistoryLimit: 7, minReadySeconds: 3}}, fieldManager: dashboard}
  - apply:
      fieldManager: autoscaler
      manifests: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          template:
            spec:
              containers:
                - {name: proxy, resources: {limits: {cpu: "2"}}}
                - {name: web, resources: {limits: {cpu: "2"}}}
  - use: {file: _web.yaml, with: {image: "example.invalid/web:2"}}
  - reconcile: apps
  - expect:
      id: updated-around-them
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        Deployment/app/web:
          /spec/revisionHistoryLimit: 7
          /spec/minReadySeconds: 3
          /spec/template/spec/containers/0/resources/limits/cpu: "1"
          /spec/template/spec/containers/1/resources/limits/cpu: "2"
          /spec/template/spec/containers/1/image: example.invalid/web:2

  # Flux has given that field up, so it goes with the autoscaler's claim. The edited one is still Flux's.
  - apply:
      fieldManager: autoscaler
      manifests: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: app}}"
  - expect:
      id: left-to-the-other-manager
      fields: {Deployment/app/web: {/spec/template/spec/containers/1/resources/limits: null, /spec/revisionHistoryLimit: 7}}
