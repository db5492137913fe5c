format: 2
title: Definitions are applied before classes, and classes before what uses them, and a prune goes the other way
tags: [api, apply]
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: same, namespace: second}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: same, namespace: app}}
        ---
        {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: open, namespace: app}, spec: {podSelector: {}}}
        ---
        {apiVersion: v1, kind: PodTemplate, metadata: {name: idle, namespace: app}, template: {spec: {containers: [{name: idle, image: example.invalid/idle}]}}}
        ---
        {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: last}}
        ---
        {apiVersion: v1, kind: Service, metadata: {name: web, namespace: app}, spec: {clusterIP: None}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: web, namespace: app}}
        ---
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: app}}
        ---
        {apiVersion: v1, kind: ResourceQuota, metadata: {name: web, namespace: app}}
        ---
        {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: web}, spec: {controller: example.com/web}}
        ---
        {apiVersion: v1, kind: Namespace, metadata: {name: second}}
      class.yaml: |
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent, labels: {a: "${CLASS}"}}, value: 1000}
  - kustomization: {name: apps, spec: {commonMetadata: {labels: {edition: first}}, postBuild: {substitute: {CLASS: fine}}}}
  - expect:
      id: all-applied
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {has: [Namespace/second, PriorityClass/urgent, ConfigMap/app/same, ConfigMap/second/same, ValidatingWebhookConfiguration/last]}
  - kustomization: {name: apps, spec: {commonMetadata: {labels: {edition: second}}, postBuild: {substitute: {CLASS: no label}}}}
  - expect:
      id: stops-at-the-class
      kustomization: apps
      reason: ReconciliationFailed
      message: {has: [PriorityClass/urgent]}
      fields: {Namespace/second: {/metadata/labels/edition: second}, ConfigMap/app/same: {/metadata/labels/edition: first}}
  - commit: {all.yaml: null, class.yaml: null, README.md: Nothing.}
  - reconcile: apps
  - expect: {id: all-pruned, kustomization: apps, inventory: {is: []}, gone: [Namespace/second, PriorityClass/urgent, ConfigMap/app/same]}
