format: 2
title: An object that a person has taken out of Flux's hands is left alone when it cannot be read
tags: [apply, data]
known:
  - fails: [still-left-alone, no-overwrite]
    why: A read that fails counts as an object that does not exist, and so has no annotations.
defence: Suspend the Kustomization instead.
namespaces: [app]
steps:
  - commit:
      paused.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: paused, namespace: app}, data: {by: git}}
  - kustomization: {name: apps}
  - patch:
      object: ConfigMap/app/paused
      merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}, data: {by: person}}
  - reconcile: apps
  - expect: {id: left-alone, cel: {object: ConfigMap/app/paused, rule: self.data.by == 'person'}}

  - inject: {name: blip, api: {verb: get, object: ConfigMap/app/paused, times: 1, respond: 500}}
  - reconcile: apps
  - expect: {id: still-left-alone, cel: {object: ConfigMap/app/paused, rule: self.data.by == 'person'}}
