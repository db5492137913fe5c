format: 2
title: Force replaces an object of any kind whose immutable field changes, and none for an error of another sort
tags: [api, force]
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, namespace: app}
        spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: tool, image: "example.invalid/${EDITION}"}]}}}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: reader}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "${EDITION}"}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: "example.com/${EDITION}"}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: typed, namespace: app}, type: "example.com/${EDITION}"}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: mutable, namespace: app}, data: {edition: "${EDITION}"}}
  - kustomization: {name: apps, spec: {force: true, postBuild: {substitute: {EDITION: first}}}}
  - inject: {name: forbidden, api: {verb: dry-run, object: ConfigMap/app/mutable, respond: 403}}
  - reconcile: apps
  - expect: {id: not-for-a-refusal, kustomization: apps, reason: ReconciliationFailed, survives: [ConfigMap/app/mutable]}
  - lift: forbidden
  - inject: {name: outage, api: {verb: dry-run, object: ConfigMap/app/mutable, respond: 500}}
  - reconcile: apps
  - expect: {id: not-for-an-outage, kustomization: apps, reason: ReconciliationFailed, survives: [ConfigMap/app/mutable]}
  - lift: outage
  - kustomization: {name: apps, spec: {force: true, postBuild: {substitute: {EDITION: second}}}}
  - expect:
      id: replaced
      kustomization: apps
      reason: ReconciliationSucceeded
      survives: [ConfigMap/app/mutable]
      fields:
        Job/app/migrate: {/spec/template/spec/containers/0/image: example.invalid/second}
        ClusterRoleBinding/reader: {/roleRef/name: second}
        StorageClass/fast: {/provisioner: example.com/second}
        Secret/app/typed: {/type: example.com/second}
