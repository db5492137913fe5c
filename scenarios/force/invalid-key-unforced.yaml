format: 2
title: Without force, a typo only fails the reconcile
tags: [force, apply, defence]
namespaces: [app]
steps:
  - use: {file: _protected.yaml, with: {force: false}}
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}, data: {a b: c}}
  - reconcile: apps
  - expect: {id: refused, kustomization: apps, reason: ReconciliationFailed, message: {has: [a valid config key]}}
  - expect: {id: settings-survive, survives: [ConfigMap/app/settings]}
