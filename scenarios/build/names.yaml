format: 2
title: A new name prefix or suffix renames the objects, and prunes the old ones
tags: [api, build]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - kustomization: {name: apps, spec: {namePrefix: prod-}}
  - expect: {id: prefixed, kustomization: apps, inventory: {is: [ConfigMap/app/prod-a]}}
  - kustomization: {name: apps, spec: {nameSuffix: -eu}}
  - expect: {id: suffixed, exists: [ConfigMap/app/a-eu], gone: [ConfigMap/app/prod-a]}
