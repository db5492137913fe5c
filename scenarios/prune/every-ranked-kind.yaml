format: 2
title: Built-in kinds from the first to the last in Flux's order are pruned, and go with their Kustomization
tags: [prune, deletion]
namespaces: [app]
steps:
  # The gate compares the order in which these kinds are written and deleted.
  - commit:
      README.md: Nothing else.
      all.yaml: &all |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: web}}
          - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: web}}
          - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: &web {name: web, namespace: app}, spec: {podSelector: {}}}
          - {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: *web}
          - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: *web}
          - apiVersion: v1
            kind: PodTemplate
            metadata: *web
            template: &pod {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: example.invalid/web}]}}
          - apiVersion: batch/v1
            kind: CronJob
            metadata: *web
            spec:
              schedule: "@yearly"
              suspend: true
              jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: web, image: example.invalid/web}]}}}}
          - {apiVersion: apps/v1, kind: StatefulSet, metadata: *web, spec: {replicas: 0, serviceName: web, selector: {matchLabels: {app: web}}, template: *pod}}
          - {apiVersion: apps/v1, kind: Deployment, metadata: *web, spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: *pod}}
          - {apiVersion: v1, kind: LimitRange, metadata: *web, spec: {limits: [{type: Pod, max: {cpu: "1"}}]}}
          - {apiVersion: v1, kind: Service, metadata: *web, spec: {clusterIP: None}}
          - {apiVersion: v1, kind: Secret, metadata: *web}
          - {apiVersion: v1, kind: ConfigMap, metadata: *web}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: *web, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: *web}
          - {apiVersion: v1, kind: ServiceAccount, metadata: *web}
          - {apiVersion: v1, kind: ResourceQuota, metadata: *web}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: web}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: web}}
          - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: web}, spec: {controller: example.com/web}}
          - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: web}, provisioner: example.com/web}
          - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: web}, spec: {attachRequired: false}}
          - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: web}, value: 1000}
          - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: web}, handler: web}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web}}
          - {apiVersion: v1, kind: Namespace, metadata: {name: web}}
  - kustomization: {name: apps}
  - expect:
      id: applied
      kustomization: apps
      reason: ReconciliationSucceeded
      cel: {object: Kustomization/flux-system/apps, rule: size(self.status.inventory.entries) == 25}
  - commit: {all.yaml: null}
  - reconcile: apps
  - until: {gone: [Namespace/web]}
  - expect:
      id: pruned
      kustomization: apps
      inventory: {is: []}
      gone: &ends [ValidatingWebhookConfiguration/web, Deployment/app/web, CSIDriver/web, ClusterRole/web]

  - commit: {all.yaml: *all}
  - reconcile: apps
  - expect: {id: applied-again, kustomization: apps, reason: ReconciliationSucceeded, exists: *ends}
  - delete: Kustomization/flux-system/apps
  - until: {gone: [Namespace/web]}
  - expect: {id: deleted, gone: *ends}
