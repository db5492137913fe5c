format: 2
title: Skipped objects of both scopes stay tracked under targetNamespace
tags: [inventory, prune]
known:
  - kustomize: "<1.8.5"
    fails: [both-survive, still-tracked, left-alone, no-wrong-delete, honest-status]
    why: An object that a reconcile skips drops out of the inventory, and a cluster-wide one is then pruned.
defence: Upgrade to v1.8.5.
namespaces: [app]
steps:
  # kustomize cannot know that this kind is cluster-wide, and gives its object the target namespace.
  - apply: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: regions.example.com}
      spec:
        group: example.com
        scope: Cluster
        names: {kind: Region, plural: regions}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - commit:
      seeded.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: seeded, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
        ---
        {apiVersion: example.com/v1, kind: Region, metadata: {name: seeded, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - reconcile: apps
  - expect: {id: both-survive, survives: [ConfigMap/app/seeded, Region/seeded]}
  - expect: {id: still-tracked, kustomization: apps, inventory: {is: [ConfigMap/app/seeded, Region/seeded]}}

  # The same holds for objects that git tells Flux to skip only later.
  - commit:
      later.yaml: |
        {apiVersion: example.com/v1, kind: Region, metadata: {name: ignored}}
        ---
        {apiVersion: example.com/v1, kind: Region, metadata: {name: paused}}
  - reconcile: apps
  - commit:
      later.yaml: |
        {apiVersion: example.com/v1, kind: Region, metadata: {name: ignored, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}}
        ---
        {apiVersion: example.com/v1, kind: Region, metadata: {name: paused, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}
  - reconcile: apps
  - expect: {id: left-alone, survives: [Region/ignored, Region/paused]}
