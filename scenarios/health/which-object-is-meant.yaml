format: 2
title: A health check is about exactly the object that it names, whatever resembles it
tags: [api, health]
namespaces: [app, other]
steps:
  - use: {file: ../inventory/_twin-kinds.yaml}
  - commit:
      empty/README.md: Nothing.
      all/all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: app}}
          - {apiVersion: other.example.com/v1beta1, kind: Widget, metadata: {name: w, namespace: app}}
          - {apiVersion: other.example.com/v1beta1, kind: Widget, metadata: {name: w, namespace: other}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: apps, namespace: flux-system}}
          - {apiVersion: example.com/v1alpha1, kind: Region, metadata: {name: eu}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "team:web", namespace: app}}
  - kustomization: {name: all, spec: {path: ./all, wait: true, timeout: 30s}}
  - status: {object: Region/eu, merge: &stalled {conditions: [{type: Stalled, status: "True"}]}}
  - reconcile: all
  - expect: {id: cluster-wide-is-waited-for, kustomization: all, reason: HealthCheckFailed, message: {has: [Region/eu]}}
  - status: {object: Widget.other.example.com/app/w, merge: *stalled}
  - status: {object: Widget.example.com/flux-system/apps, merge: *stalled}

  - kustomization:
      name: apps
      spec:
        path: ./empty
        targetNamespace: app
        timeout: 30s
        healthChecks:
          - &first-group {apiVersion: example.com/v1, kind: Widget, name: w, namespace: app}
          - &other-namespace {apiVersion: other.example.com/v1beta1, kind: Widget, name: w, namespace: other}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, name: "team:web", namespace: app}
          - *first-group
  - expect: {id: failed-twin-does-not-count, kustomization: apps, reason: ReconciliationSucceeded}
  - kustomization:
      name: apps
      spec:
        path: ./empty
        timeout: 30s
        healthChecks: [*first-group, *other-namespace, {apiVersion: other.example.com/v1beta1, kind: Widget, name: w, namespace: app}]
  - expect: {id: healthy-twins-do-not-hide-it, kustomization: apps, reason: HealthCheckFailed, message: {has: [Widget/app/w]}}
  - kustomization:
      name: apps
      spec:
        path: ./empty
        timeout: 30s
        healthChecks:
          - &itself {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: apps, namespace: flux-system}
          - {apiVersion: example.com/v1, kind: Widget, name: apps, namespace: flux-system}
  - expect: {id: namesake-of-another-kind, kustomization: apps, reason: HealthCheckFailed, message: {has: [Widget/flux-system/apps]}}
  - kustomization: {name: apps-db, spec: {path: ./empty, healthCheckExprs: [{apiVersion: v1, kind: Pod, current: "("}], wait: true}}
  - kustomization:
      name: apps
      spec:
        path: ./empty
        timeout: 30s
        healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: apps-db, namespace: flux-system}, *itself]
  - expect: {id: neighbour, kustomization: apps, reason: HealthCheckFailed, message: {has: [Kustomization/flux-system/apps-db]}}
  - kustomization: {name: apps, spec: {path: ./empty, timeout: 30s, healthChecks: [{apiVersion: example.com/v1alpha1, kind: Region, name: eu}]}}
  - expect: {id: cluster-wide, kustomization: apps, reason: HealthCheckFailed, message: {has: [Region/eu]}}

  - kustomization: {name: apps, spec: {path: ./empty, wait: true, timeout: 30s}}
  - expect:
      id: failure-goes-with-the-last-object
      kustomization: apps
      reason: ReconciliationSucceeded
      cel: {object: Kustomization/flux-system/apps, rule: "self.status.conditions.all(it, it.status == 'True')"}
