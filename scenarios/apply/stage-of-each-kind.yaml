format: 2
title: A CSIDriver is applied with the definitions, any class after those, and each kind that a flag names before the rest
tags: [api, apply]
needs: {kustomize: ">=1.10.3"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, flags: ["--custom-apply-stage-kinds=LimitRange,policy/PodDisruptionBudget,example.com/Service,storage.k8s.io/StorageClass"]}
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}
          - apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: widgetclasses.example.com}
            spec:
              group: example.com
              scope: Namespaced
              names: {kind: WidgetClass, plural: widgetclasses}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          - {apiVersion: example.com/v1, kind: WidgetClass, metadata: {name: web, namespace: app}}
          - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: web}, handler: web}
          - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk, labels: {a: "${CLASS}"}}, provisioner: disk.example.com}
          - {apiVersion: v1, kind: LimitRange, metadata: {name: web, namespace: app, labels: {a: "${CUSTOM}"}}, spec: {limits: [{type: Container}]}}
          - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: app}, spec: {maxUnavailable: 1}}
          - {apiVersion: v1, kind: Service, metadata: {name: web, namespace: app}, spec: {clusterIP: None}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app, labels: {a: "${REST}"}}}
          - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: web}}
          - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: web}}
  - kustomization: {name: apps, spec: {commonMetadata: {labels: {edition: first}}, postBuild: {substitute: {CLASS: fine, CUSTOM: fine, REST: fine}}}}
  - expect:
      id: all-tracked
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {has: [CSIDriver/disk.example.com, WidgetClass/app/web, LimitRange/app/web, Service/app/web]}

  # An invalid label stops an update at one stage after the other.
  - kustomization: {name: apps, spec: {commonMetadata: &update {labels: {edition: second}}, postBuild: {substitute: {CLASS: no label, CUSTOM: no label, REST: no label}}}}
  - expect:
      id: definitions
      kustomization: apps
      reason: ReconciliationFailed
      fields:
        CSIDriver/disk.example.com: &updated {/metadata/labels/edition: second}
        ClusterRole/reader: *updated
        WidgetClass/app/web: &not-yet {/metadata/labels/edition: first}
        RuntimeClass/web: *not-yet
  - kustomization: {name: apps, spec: {commonMetadata: *update, postBuild: {substitute: {CLASS: fine, CUSTOM: no label, REST: no label}}}}
  - expect:
      id: classes
      fields: {WidgetClass/app/web: *updated, RuntimeClass/web: *updated, StorageClass/disk: *updated, PodDisruptionBudget/app/web: *not-yet}
  - kustomization: {name: apps, spec: {commonMetadata: *update, postBuild: {substitute: {CLASS: fine, CUSTOM: fine, REST: no label}}}}
  - expect:
      id: named-kinds
      fields: {LimitRange/app/web: *updated, PodDisruptionBudget/app/web: *updated, Service/app/web: *not-yet}
  - kustomization: {name: apps, spec: {commonMetadata: *update, postBuild: {substitute: {CLASS: fine, CUSTOM: fine, REST: fine}}}}
  - expect: {id: the-rest, kustomization: apps, reason: ReconciliationSucceeded, fields: {Service/app/web: *updated}}
