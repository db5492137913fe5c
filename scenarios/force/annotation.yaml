format: 2
title: "`force: enabled` lets Flux replace that one object, and no other"
tags: [api, force]
namespaces: [app]
steps:
  - commit:
      forced.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: forced, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}
        immutable: true
        data: {edition: "${FORCED}"}
      plain.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: app}, immutable: true, data: {edition: "${PLAIN}"}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {FORCED: first, PLAIN: first}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {FORCED: second, PLAIN: first}}}}
  - expect: {id: replaced, cel: {object: ConfigMap/app/forced, rule: self.data.edition == 'second'}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {FORCED: second, PLAIN: second}}}}
  - expect: {id: not-replaced, kustomization: apps, reason: ReconciliationFailed, survives: [ConfigMap/app/plain]}
