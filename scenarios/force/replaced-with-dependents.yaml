format: 2
title: What a replaced object owned goes with it, as the pods of a Job do, and the replacement does not wait for that
tags: [api, force, job]
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, namespace: app}
        spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: tool, image: "example.invalid/${EDITION}"}]}}}
  - kustomization: {name: apps, spec: {force: true, postBuild: {substitute: {EDITION: first}}}}
  # Unless a delete says otherwise, Kubernetes orphans what a Job owns.
  - run:
      command:
        - sh
        - -ec
        - |
          uid=$(kubectl get job migrate --namespace=app --output='jsonpath={.metadata.uid}')
          owner="{apiVersion: batch/v1, kind: Job, name: migrate, uid: $uid, blockOwnerDeletion: true}"
          kubectl create --filename=- <<END
          apiVersion: v1
          kind: List
          items:
            - {apiVersion: v1, kind: ConfigMap, metadata: {name: dependent, namespace: app, ownerReferences: [$owner]}}
            - {apiVersion: v1, kind: ConfigMap, metadata: {name: slow, namespace: app, ownerReferences: [$owner], finalizers: [example.com/slow]}}
          END
  - kustomization: {name: apps, spec: {force: true, postBuild: {substitute: {EDITION: second}}}}
  - expect:
      id: replaced
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {Job/app/migrate: {/spec/template/spec/containers/0/image: example.invalid/second}}
  - expect: {id: collected, gone: [ConfigMap/app/dependent], terminating: [ConfigMap/app/slow]}
  - patch: {object: ConfigMap/app/slow, merge: {metadata: {finalizers: null}}}
