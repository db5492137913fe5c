format: 2
title: A dozen Kustomizations build one folder of one source at the same time, and none disturbs another
tags: [build, race, control]
namespaces: [app]
steps:
  - commit:
      web/settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: app}, data: {edition: first}}
      fleet/all.yaml: |
        apiVersion: v1
        kind: List
        items:
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: flux-system}, spec: {namePrefix: a-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: b, namespace: flux-system}, spec: {namePrefix: b-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: c, namespace: flux-system}, spec: {namePrefix: c-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: d, namespace: flux-system}, spec: {namePrefix: d-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: e, namespace: flux-system}, spec: {namePrefix: e-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: f, namespace: flux-system}, spec: {namePrefix: f-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: g, namespace: flux-system}, spec: {namePrefix: g-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: h, namespace: flux-system}, spec: {namePrefix: h-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: i, namespace: flux-system}, spec: {namePrefix: i-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: j, namespace: flux-system}, spec: {namePrefix: j-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k, namespace: flux-system}, spec: {namePrefix: k-}}
        - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: l, namespace: flux-system}, spec: {namePrefix: l-}}
  - kustomization:
      name: fleet
      spec:
        path: ./fleet
        patches:
          - target: {kind: Kustomization}
            patch: |
              apiVersion: kustomize.toolkit.fluxcd.io/v1
              kind: Kustomization
              metadata: {name: any}
              spec: {interval: 24h, path: ./web, prune: true, sourceRef: {kind: GitRepository, name: fleet}}
  - commit:
      web/settings.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: app}, data: {edition: second}}
  - reconcile: fleet
  - expect:
      id: each-has-its-own
      cel: {object: ConfigMap/app/*-settings, rule: "self.data.edition == 'second' && self.metadata.name.size() == 10"}
  - expect:
      id: all-are-ready
      cel: {object: Kustomization/flux-system/*, rule: "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"}
