format: 2
title: An object that kubectl made becomes Flux's alone, apart from what was applied as flux-client-side-apply
tags: [api, drift]
namespaces: [app]
steps:
  - commit:
      by-hand/a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, namespace: app, labels: {fluxcd.io/sync-gc-mark: old}, annotations: {fluxcd.io/sync-checksum: old}}
        data: {by: person, applied: by-hand}
      apps/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {by: git, dropped: later}}
  - run: {command: [kubectl, apply, --filename=by-hand]}
  - patch: {object: ConfigMap/app/a, merge: {data: {edited: by-hand}}, fieldManager: kubectl-edit}
  - patch: {object: ConfigMap/app/a, merge: {data: {kept: by-hand}}, fieldManager: flux-client-side-apply}
  - inject: {name: outage, api: {verb: patch, object: ConfigMap/app/a, respond: 500}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: {id: failure-reported, kustomization: apps, reason: ReconciliationFailed, fields: {ConfigMap/app/a: {/data/by: person}}}
  - lift: outage
  - reconcile: apps
  - expect:
      id: taken-over
      survives: [ConfigMap/app/a]
      fields:
        ConfigMap/app/a:
          /data: {by: git, dropped: later, kept: by-hand}
          /metadata/annotations: null
          /metadata/labels/fluxcd.io~1sync-gc-mark: null

  - apply:
      fieldManager: kubectl
      manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {dropped: later, added: by-hand}}"
  - commit:
      apps/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {by: git}}
  - reconcile: apps
  - expect: {id: server-side-too, fields: {ConfigMap/app/a: {/data: {by: git, kept: by-hand}}}}
  - run:
      id: managed-by-flux
      command: [kubectl, get, configmap, a, --namespace=app, "--output=jsonpath={range .metadata.managedFields[*]}<{.manager} {.operation}>{end}"]
      output: {has: [<kustomize-controller Apply>], lacks: [<kubectl]}
