format: 2
title: Both owner labels of the live object, and nothing else about its owners, decide whether Flux deletes it
tags: [ownership, prune, deletion]
namespaces: [app, other]
steps:
  - commit:
      pruned/README.md: It stays.
      pruned/all.yaml: &all |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: kept-longer-name}}
          - {<<: *map, metadata: {name: kept-shorter-name}}
          - {<<: *map, metadata: {name: kept-other-namespace}}
          - {<<: *map, metadata: {name: kept-no-name}}
          - {<<: *map, metadata: {name: kept-no-namespace}}
          - {<<: *map, metadata: {name: gone-helm-labels, labels: {helm.toolkit.fluxcd.io/name: web, app.kubernetes.io/managed-by: Helm}}}
          - {<<: *map, metadata: {name: gone-foreign-policy, annotations: {example.com/prune: disabled, helm.sh/resource-policy: keep}}}
          - {<<: *map, metadata: {name: gone-with-owner}}
          - {<<: *map, metadata: {name: gone-with-dependent}}
          - {<<: *map, metadata: {name: gone-already}}
      deleted/all.yaml: *all
  - kustomization: {name: pruned, spec: {path: ./pruned, targetNamespace: app}}
  - kustomization: {name: deleted, spec: {path: ./deleted, targetNamespace: other}}
  - run:
      command:
        - sh
        - -ec
        - |
          key=kustomize.toolkit.fluxcd.io
          for pair in app/pruned other/deleted; do
            owner=${pair#*/}
            k() { kubectl --namespace="${pair%/*}" "$@"; }
            owns() {
              uid=$(k get configmap "$1" --output='jsonpath={.metadata.uid}')
              k patch configmap "$2" --patch="metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: $1, uid: '$uid', controller: true}]}"
            }
            k label --overwrite configmap kept-longer-name "$key/name=$owner-2"
            k label --overwrite configmap kept-shorter-name "$key/name=${owner%d}"
            k label --overwrite configmap kept-other-namespace "$key/namespace=flux"
            k label configmap kept-no-name "$key/name-"
            k label configmap kept-no-namespace "$key/namespace-"
            k create configmap gone-dependent
            owns gone-with-dependent gone-dependent
            owns kept-no-name gone-with-owner
            k delete configmap gone-already
          done
  - commit: {pruned/all.yaml: null}
  - reconcile: pruned
  - delete: Kustomization/flux-system/deleted
  - until: {gone: [ConfigMap/*/gone-dependent]}
  - expect: {id: by-a-prune, kustomization: pruned, inventory: {is: []}, survives: [ConfigMap/app/kept-*], gone: [ConfigMap/app/gone-*]}
  - expect: {id: by-a-deletion, survives: [ConfigMap/other/kept-*], gone: [ConfigMap/other/gone-*, Kustomization/flux-system/deleted]}
