format: 2
title: The OpenAPI schema of a kustomization.yaml adds to the built-in one, and holds for that build alone
tags: [api, build]
needs: {kustomize: ">=1.9.3"}
namespaces: [app]
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      base/kustomization.yaml: "{namespace: app, resources: [all.yaml]}"
      base/all.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: web}, spec: {parts: [{name: base}]}}
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 0
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: example.invalid/web}]}}
      patch.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: web}, spec: {parts: [{name: patch}]}}
        ---
        {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, workingDir: /srv}]}}}}
      plain/kustomization.yaml: "{namePrefix: plain-, resources: [../base], patches: [{path: ../patch.yaml}]}"
      typed/kustomization.yaml: "{namePrefix: typed-, resources: [../base], patches: [{path: ../patch.yaml}], openapi: {path: schema.json}}"
      typed/schema.json: |
        {"definitions": {"com.example.v1.Widget": {
          "type": "object",
          "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
          "properties": {"spec": {"type": "object", "properties": {"parts": {
            "type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}
  - kustomization: {name: crds, spec: {path: ./crds}}
  - kustomization: {name: typed, spec: {path: ./typed}}
  - kustomization: {name: plain, spec: {path: ./plain}}
  - reconcile: typed
  - expect: {id: merged-by-the-schema, cel: {object: Widget/app/typed-web, rule: size(self.spec.parts) == 2}}
  - expect: {id: replaced-without-it, fields: {Widget/app/plain-web: {/spec/parts: [{name: patch}]}}}
  - expect:
      id: built-in-kinds-still-merge
      fields:
        Deployment/app/typed-web: &merged {/spec/template/spec/containers/0/image: example.invalid/web, /spec/template/spec/containers/0/workingDir: /srv}
        Deployment/app/plain-web: *merged
