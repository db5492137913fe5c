format: 2
title: Later variables win over earlier ones, inline ones over all, and an object can opt out
tags: [api, substitution]
namespaces: [app]
steps:
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: flux-system}, data: {A: first, B: first, C: first}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: second, namespace: flux-system}, stringData: {B: second, C: second}}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {all: "${A} ${B} ${C}"}}
      script.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: script, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
        data: {line: "echo ${A}"}
  - kustomization:
      name: apps
      spec:
        postBuild:
          substitute: {C: inline}
          substituteFrom: [{kind: ConfigMap, name: first}, {kind: Secret, name: second}]
  - expect: {id: in-order, cel: {object: ConfigMap/app/a, rule: self.data.all == 'first second inline'}}
  - expect: {id: opted-out, cel: {object: ConfigMap/app/script, rule: "self.data.line == 'echo ${A}'"}}
