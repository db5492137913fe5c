format: 2
title: An object is pruned although the API version in its inventory entry is no longer served
tags: [prune]
known:
  - fails: [pruned, no-orphan]
    why: The 404 for the version that is not served is taken to mean that the object has gone.
defence: Move the manifests to the new version, and let Flux apply them, before the old one stops being served.
namespaces: [app]
steps:
  - commit:
      crds/widgets.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions:
            - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
            - {name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
      apps/README.md: The widgets.
      apps/w.yaml: |
        {apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: w, namespace: app}}
  - kustomization: {name: crds, spec: {path: ./crds}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - kustomization:
      name: crds
      spec:
        path: ./crds
        patches: [{target: {kind: CustomResourceDefinition}, patch: "- {op: replace, path: /spec/versions/1/served, value: false}"}]
  - expect: {id: retired, fields: {CustomResourceDefinition/widgets.example.com: {/spec/versions/1/served: false}}}
  - expect: {id: still-there, exists: [Widget/app/w], kustomization: apps, inventory: {is: [Widget/app/w]}}
  - commit: {apps/w.yaml: null}
  - reconcile: apps
  - expect: {id: pruned, gone: [Widget/app/w]}
