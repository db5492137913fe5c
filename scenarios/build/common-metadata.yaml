format: 2
title: Common labels and annotations win over an object's own, and go when they are dropped
tags: [api, build]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app, labels: {team: own}}}
  - kustomization: {name: apps, spec: {commonMetadata: {labels: {team: common}, annotations: {note: common}}}}
  - expect: {id: labelled, cel: {object: ConfigMap/app/a, rule: self.metadata.labels.team == 'common'}}
  - expect: {id: annotated, cel: {object: ConfigMap/app/a, rule: self.metadata.annotations.note == 'common'}}
  - kustomization: {name: apps}
  - expect:
      id: dropped
      survives: [ConfigMap/app/a]
      cel: {object: ConfigMap/app/a, rule: "self.metadata.labels.team == 'own' && !has(self.metadata.annotations)"}
