format: 2
title: Under force, a typo does not delete a protected object
tags: [force, apply]
known:
  - fails: [settings-survive, no-wrong-delete]
    why: Every refusal as invalid is taken for an immutable field. The object is deleted, and its replacement is just as invalid.
defence: Leave `force` off, and annotate only the objects that may be replaced.
namespaces: [app]
steps:
  - use: {file: _protected.yaml, with: {force: true}}
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}, data: {a b: c}}
  - reconcile: apps
  - expect: {id: refused, kustomization: apps, reason: ReconciliationFailed, message: {has: [a valid config key]}}
  - expect: {id: settings-survive, survives: [ConfigMap/app/settings]}
