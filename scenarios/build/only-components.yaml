format: 2
title: A component's objects keep their namespace when the last manifest leaves the path
tags: [api, build, prune]
known:
  - fails: [pruned]
    why: >-
      For a path with no manifest Flux writes a kustomization.yaml with `namespace: _placeholder`, which then applies to
      the components. The apply fails, and nothing is pruned.
    through: [remove|move|move-old-owner-first|split, component]
defence: Keep a kustomization.yaml in the path.
namespaces: [app]
steps:
  - commit:
      apps/README.md: The rest is in a component.
      apps/stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
      extra/kustomization.yaml: "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [kept.yaml]}"
      extra/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
  - kustomization: {name: apps, spec: {path: ./apps, components: [../extra]}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - use: {file: ../_shared/pruned.yaml}

  - commit: {apps/kustomization.yaml: "resources: []"}
  - reconcile: apps
  - expect: {id: defended, kustomization: apps, reason: ReconciliationSucceeded, inventory: {is: [ConfigMap/app/kept]}}
