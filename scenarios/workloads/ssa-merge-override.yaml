format: 2
title: "What kubectl added is kept under `ssa: Merge`, and undone under `ssa: Override`"
tags: [workload, apply]
namespaces: [app]
steps:
  - commit:
      merged.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: merged, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}
        data: {by: git}
      overridden.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: overridden, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: Override}}
        data: {by: git}
  - kustomization: {name: apps}
  - run:
      command: [kubectl, patch, configmap, merged, --namespace=app, '--patch={"data": {"note": "by hand"}}']
  - run:
      command: [kubectl, patch, configmap, overridden, --namespace=app, '--patch={"data": {"note": "by hand"}}']
  - reconcile: apps
  - expect: {id: kept, cel: {object: ConfigMap/app/merged, rule: has(self.data.note)}}
  - expect: {id: undone, cel: {object: ConfigMap/app/overridden, rule: "!has(self.data.note)"}}
