# For completion in an editor, save the output of `fluxquake generate schema` and name it here:
# yaml-language-server: $schema=scenario.schema.json
format: 2
title: An object that leaves git is pruned once the API server lets it go
namespaces: [app]
steps:
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      apps/old.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps}}

  - inject:
      name: outage
      api: {verb: delete, object: ConfigMap/app/old, respond: 500}
  - commit: {apps/old.yaml: null}
  - reconcile: apps
  - expect: {id: failure-reported, kustomization: apps, reason: PruneFailed}

  - lift: outage
  - reconcile: apps
  - expect:
      id: pruned
      gone: [ConfigMap/app/old]
      survives: [ConfigMap/app/kept]
