format: 2
title: Kinds that Flux tidies before it applies them keep what they say, and custom kinds of the same names are not tidied
tags: [api, apply, drift]
namespaces: [app]
steps:
  - commit:
      crds.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &crd
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: secrets.example.com}
            spec: &spec
              group: example.com
              scope: Namespaced
              names: {kind: Secret, plural: secrets}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
          - {<<: *crd, metadata: {name: spaces.example.com}, spec: {<<: *spec, scope: Cluster, names: {kind: Namespace, plural: spaces}}}
          - {<<: *crd, metadata: {name: clusterroles.example.com}, spec: {<<: *spec, scope: Cluster, names: {kind: ClusterRole, plural: clusterroles}}}
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: example.com/v1, kind: Secret, metadata: {name: custom, namespace: app}, spec: {edition: "${EDITION}"}, stringData: {a: as-written}}
          - {apiVersion: example.com/v1, kind: Namespace, metadata: {name: custom}, spec: {edition: "${EDITION}"}}
          - {apiVersion: example.com/v1, kind: ClusterRole, metadata: {name: custom}, spec: {edition: "${EDITION}"}}
          - {apiVersion: v1, kind: Secret, metadata: {name: mixed, namespace: app}, data: {a: Zmlyc3QtcGFzc3dvcmQ=}, stringData: {b: "plain-password\n", c: ""}}
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRole
            metadata: {name: aggregated}
            aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/aggregate: "${EDITION}"}}]}
          - apiVersion: v1
            kind: Service
            metadata: {name: dns, namespace: app}
            spec: {clusterIP: None, ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53}, {name: sctp, port: 54, protocol: SCTP}]}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: dns, namespace: app}
            spec: &workload
              replicas: 0
              selector: {matchLabels: {app: dns}}
              template:
                metadata: {labels: {app: dns}}
                spec: &pod
                  automountServiceAccountToken: false
                  containers:
                    - {name: plain, image: "example.invalid/${EDITION}"}
                    - {name: dns, image: example.invalid/dns, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]}
          - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: dns, namespace: app}, spec: {<<: *workload, serviceName: dns}}
          - apiVersion: batch/v1
            kind: CronJob
            metadata: {name: dns, namespace: app}
            spec: {suspend: true, schedule: "@daily", jobTemplate: {spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}}
          - &scaler
            apiVersion: autoscaling/v2
            kind: HorizontalPodAutoscaler
            metadata: {name: last-metric, namespace: app}
            spec: &scaling
              maxReplicas: 9
              scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
              metrics:
                - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "1"}}}
                - {type: Pods, pods: {metric: {name: "${EDITION}"}, target: {type: AverageValue, averageValue: "1"}}}
          - <<: *scaler
            metadata: {name: target, namespace: app}
            spec: {<<: *scaling, metrics: [{type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "${SIZE}"}}}]}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: first, SIZE: 1k}}}}
  # This comes later, since a kind is recorded in the version that is asked for first.
  - commit:
      first-version.yaml: |
        apiVersion: autoscaling/v1
        kind: HorizontalPodAutoscaler
        metadata: {name: first-version, namespace: app}
        spec: {maxReplicas: 9, targetCPUUtilizationPercentage: 50, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "${EDITION}"}}
  - reconcile: apps
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: second, SIZE: 2k}}}}
  - expect:
      id: as-written
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        Secret.example.com/app/custom: {/spec/edition: second, /stringData/a: as-written}
        Service/app/dns: {/spec/ports/0/protocol: UDP, /spec/ports/1/protocol: TCP, /spec/ports/2/protocol: SCTP}
        Deployment/app/dns: &ports
          /spec/replicas: 0
          /spec/template/spec/automountServiceAccountToken: false
          /spec/template/spec/containers/1/ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]
        StatefulSet/app/dns: *ports
        HorizontalPodAutoscaler/app/last-metric: {/spec/metrics/1/pods/metric/name: second}
        HorizontalPodAutoscaler/app/target: {/spec/metrics/0/pods/target/averageValue: 2k}
        HorizontalPodAutoscaler/app/first-version: {/spec/scaleTargetRef/name: second}
