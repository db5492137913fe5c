format: 2
title: A prune that is refused in part deletes the rest, and tracks exactly what was refused for as long as it takes
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, admission]
needs: {kustomize: ">=1.9.0"}
retryDelay: 1h
namespaces: [app, other]
steps:
  - use: {file: ../inventory/_twin-kinds.yaml}
  # Each refused object has a near twin that stays in git, or one that is pruned.
  - commit:
      kept.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: a, namespace: app}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: other}}
      back.yaml: &back |
        {apiVersion: v1, kind: Secret, metadata: {name: back, namespace: app}}
      stale.yaml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: other.example.com/v1beta1, kind: Widget, metadata: {name: a, namespace: app}}
          - {apiVersion: other.example.com/v1beta1, kind: Widget, metadata: {name: b, namespace: app}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: b, namespace: app}}
          - {apiVersion: example.com/v1alpha1, kind: Region, metadata: {name: eu}}
          - {apiVersion: example.com/v1alpha1, kind: Region, metadata: {name: eu-west}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "team:a", namespace: app}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "team:b", namespace: app}}
          - {apiVersion: v1, kind: Secret, metadata: {name: b, namespace: app}}
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
          - {<<: *map, metadata: {name: b, namespace: app}}
          - {<<: *map, metadata: {name: b, namespace: other}}
          - {<<: *map, metadata: {name: already-gone, namespace: other}}
          - {<<: *map, metadata: {name: protected, namespace: other, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
  - kustomization: {name: apps}
  - inject:
      name: block
      denyDelete:
        objects: &refused
          - Widget.other.example.com/app/a
          - Widget.other.example.com/app/b
          - Region/eu
          - Role/app/team:a
          - ConfigMap/app/a
          - ConfigMap/app/b
  - inject: {name: outage, api: {verb: delete, object: Secret/app/back, respond: 500}}
  - commit:
      stale.yaml: null
      back.yaml: null
      new.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: other}}"
  - delete: ConfigMap/other/already-gone
  - reconcile: apps
  - expect:
      id: rest-pruned
      kustomization: apps
      reason: PruneFailed
      gone: &pruned [Widget.example.com/app/b, Region/eu-west, Role/app/team:b, Secret/app/b, ConfigMap/other/b, ConfigMap/other/already-gone]
      inventory: {has: *refused, lacks: *pruned}
      cel: {object: Kustomization/flux-system/apps, rule: self.status.lastAppliedRevision != self.status.lastAttemptedRevision}
  - reconcile: apps
  - expect: {id: refused-again, kustomization: apps, reason: PruneFailed, inventory: {has: *refused}, survives: *refused}

  - commit: {back.yaml: *back, new.yaml: null}
  - reconcile: apps
  - expect:
      id: later-commit-counts
      kustomization: apps
      reason: PruneFailed
      gone: [ConfigMap/other/new]
      cel: {object: Kustomization/flux-system/apps, rule: size(self.status.inventory.entries) == 9}

  - lift: outage
  - lift: block
  - reconcile: apps
  - expect:
      id: pruned
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [Widget.example.com/app/a, ConfigMap/other/a, Secret/app/back]}
      gone: *refused
      survives: [Widget.example.com/app/a, ConfigMap/other/a, Secret/app/back, ConfigMap/other/protected]
