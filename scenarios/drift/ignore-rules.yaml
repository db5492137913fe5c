format: 2
title: An ignore rule keeps the drift that it names in the objects that it selects, and no other
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
namespaces: [app, other]
steps:
  - use:
      file: ../_shared/two-targets.yaml
      with: {annotations: "a: git, b: git, c: git, d: git, e: git, f: git, g: git"}
  - kustomization:
      name: apps
      spec:
        ignore:
          - {paths: [/metadata/annotations/a], target: {group: autoscaling}}
          - {paths: [/metadata/annotations/b], target: {version: v2}}
          - {paths: [/metadata/annotations/c], target: {kind: HorizontalPodAutoscaler}}
          - {paths: [/metadata/annotations/d], target: {name: pick.*}}
          - {paths: [/metadata/annotations/e], target: {namespace: other}}
          - {paths: [/metadata/annotations/f], target: {labelSelector: pick=me}}
          - {paths: [/metadata/annotations/g], target: {annotationSelector: pick=me}}
  - patch:
      object: HorizontalPodAutoscaler/other/picked
      merge: {metadata: &edited {annotations: {a: edit, b: edit, c: edit, d: edit, e: edit, f: edit, g: edit}}, spec: {maxReplicas: 9}}
  - patch: {object: ConfigMap/app/passed, merge: {metadata: *edited}}
  - reconcile: apps
  - expect:
      id: kept
      cel: {object: HorizontalPodAutoscaler/other/picked, rule: "'abcdefg'.split('').all(key, self.metadata.annotations[key] == 'edit')"}
  - expect: {id: other-field-undone, cel: {object: HorizontalPodAutoscaler/other/picked, rule: self.spec.maxReplicas == 2}}
  - expect:
      id: other-object-undone
      cel: {object: ConfigMap/app/passed, rule: "'abcdefg'.split('').all(key, self.metadata.annotations[key] == 'git')"}
