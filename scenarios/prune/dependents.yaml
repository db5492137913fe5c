format: 2
title: What a pruned object owns goes with it, as the pods of a Deployment do
tags: [prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - run:
      command:
        - sh
        - -ec
        - |
          kubectl create --filename=- <<END
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: dependent
            namespace: app
            ownerReferences:
              - apiVersion: v1
                kind: ConfigMap
                name: stale
                uid: $(kubectl get configmap stale --namespace=app --output='jsonpath={.metadata.uid}')
          END
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: collected, gone: [ConfigMap/app/dependent]}
  - use: {file: ../_shared/pruned.yaml}
