format: 2
title: An included repository lands where the include says, and one that is missing prunes nothing
tags: [api, source]
namespaces: [app]
steps:
  - repository: library
  - commit:
      shared/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
      private.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: private, namespace: app}}
  - source: {name: library, spec: {url: ((git.url.library))}}
  - repository: default
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
  - source: {name: apps, spec: {include: [{repository: {name: library}, fromPath: shared, toPath: apps/library}]}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: {id: included, kustomization: apps, inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}}
  - use:
      file: _refused.yaml
      with: {id: nothing-pruned, kind: GitRepository, cause: absent, spec: {include: [{repository: {name: absent}}]}}
