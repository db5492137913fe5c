format: 2
title: Build metadata says which file an object is from, and what changed it
tags: [api, build]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - kustomization: {name: apps, spec: {namePrefix: x-, buildMetadata: [originAnnotations, transformerAnnotations]}}
  - expect:
      id: origin
      cel: {object: ConfigMap/app/x-a, rule: "self.metadata.annotations['config.kubernetes.io/origin'].contains('a.yaml')"}
  - expect:
      id: transformers
      cel: {object: ConfigMap/app/x-a, rule: "'alpha.config.kubernetes.io/transformations' in self.metadata.annotations"}
