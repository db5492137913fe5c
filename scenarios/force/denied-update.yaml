format: 2
title: Under force, a policy that denies updates does not delete a protected object
tags: [force, admission]
known:
  - fails: [settings-survive, no-wrong-delete]
    why: A policy's denial is a 422, which is taken for an immutable field.
defence: Leave `force` off, and annotate only the objects that may be replaced.
namespaces: [app]
steps:
  - use: {file: _protected.yaml, with: {force: true}}
  - inject: {name: freeze, denyUpdate: {objects: [ConfigMap/app/settings]}}
  - commit:
      settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}, data: {a: c}}
  - reconcile: apps
  - expect: {id: settings-survive, survives: [ConfigMap/app/settings]}
