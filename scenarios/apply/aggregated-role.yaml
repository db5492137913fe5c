format: 2
title: An aggregated ClusterRole keeps the rules that Kubernetes has filled in, and is not applied again for them
tags: [apply, drift, control]
steps:
  - commit:
      roles.yaml: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: aggregated}
        aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/aggregate: "true"}}]}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: part, labels: {example.com/aggregate: "true"}}
        rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
  - kustomization: {name: apps}
  # This is what Kubernetes' own controller writes, where it runs.
  - apply:
      fieldManager: clusterrole-aggregation-controller
      manifests: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: aggregated}
        rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
  - inject: {name: applied-again, fires: never, api: {verb: apply, object: ClusterRole/aggregated, delay: 1ms}}
  - reconcile: apps
  - expect: &kept
      id: rules-kept
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {ClusterRole/aggregated: {/rules/0/resources: [configmaps]}}
  - lift: applied-again
  - kustomization: {name: apps, spec: {commonMetadata: {labels: {team: common}}}}
  - expect: {<<: *kept, id: kept-through-an-update}
