# Git declares `seed` with `ssa: IfNotPresent`, and a person has changed it since.
format: 2
steps:
  - commit:
      apps/seed.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: seed, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}, data: {by: git}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - patch: {object: ConfigMap/app/seed, merge: {data: {by: person}}}
  - reconcile: apps
  - expect: {id: left-alone, cel: {object: ConfigMap/app/seed, rule: self.data.by == 'person'}}
