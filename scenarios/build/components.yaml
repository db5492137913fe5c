format: 2
title: A component adds its objects, and its loss prunes them only where the user allows that
tags: [api, build]
namespaces: [app]
steps:
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      extra/kustomization.yaml: "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [stale.yaml]}"
      extra/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps, components: [../extra]}}
  - expect: {id: added, kustomization: apps, inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}}
  - commit: {extra/kustomization.yaml: null, extra/stale.yaml: null}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: nothing-pruned
        spec: {path: ./apps, components: [../extra]}
        reason: BuildFailed
        cause: extra
  - kustomization: {name: apps, spec: {path: ./apps, components: [../extra], ignoreMissingComponents: true}}
  - use: {file: ../_shared/pruned.yaml}
