format: 2
title: An object that `force` may not delete stays as it is, and the refusal is reported
tags: [force, control]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, immutable: true, data: {edition: "${EDITION}"}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: first}}}}
  - inject: {name: block, api: {verb: delete, object: ConfigMap/app/a, respond: 403}}
  - kustomization: {name: apps, spec: {force: true, postBuild: {substitute: {EDITION: second}}}}
  - expect:
      id: reported
      kustomization: apps
      reason: ReconciliationFailed
      inventory: {is: [ConfigMap/app/a]}
      survives: [ConfigMap/app/a]
  - lift: block
  - patch: {object: ConfigMap/app/a, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: second}}}}
  - expect: {id: forced-by-the-live-object, fields: {ConfigMap/app/a: {/data/edition: second}}}
