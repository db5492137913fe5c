format: 2
title: An object that another manager has wedged is freed only if a flag names exactly that manager
links: [https://github.com/fluxcd/kustomize-controller/pull/1747]
tags: [api, drift]
needs: {kustomize: ">=1.10.0"}
namespaces: [app]
steps:
  - use: {file: _web.yaml, with: {image: "example.invalid/web:1"}}
  - kustomization: {name: apps}
  # Its claim keeps the container once git has dropped that, though without the image that it needs.
  - apply:
      fieldManager: legacy-operator
      manifests: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec: {template: {spec: {containers: [{name: proxy, workingDir: /srv}]}}}
  - run: {command: [sed, "/name: proxy/d", web.yaml], commitOutput: web.yaml}
  - commit:
      new.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: app}}
  - restart: {controller: kustomize, flags: [--override-manager-before-dry-run=legacy]}
  - reconcile: apps
  - expect: {id: wedged, kustomization: apps, reason: ReconciliationFailed, message: {has: [image]}}
  - restart: {controller: kustomize, flags: [--override-manager-before-dry-run=legacy-operator]}
  - expect:
      id: freed
      kustomization: apps
      reason: ReconciliationSucceeded
      survives: [Deployment/app/web, ConfigMap/app/new]
      cel: {object: Deployment/app/web, rule: "self.spec.template.spec.containers.map(it, it.name) == ['web']"}
