format: 2
title: Common labels and annotations win over an object's own, and go when they are dropped
tags: [api, build]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app, labels: {team: own}}}
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          replicas: 0
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: example.invalid/web}]}}
        ---
        {apiVersion: v1, kind: Service, metadata: {name: web, namespace: app}, spec: {clusterIP: None, selector: {app: web}}}
  - kustomization: {name: apps, spec: {commonMetadata: {labels: {team: common}, annotations: {note: common}}}}
  - expect: {id: labelled, cel: {object: ConfigMap/app/a, rule: self.metadata.labels.team == 'common'}}
  - expect: {id: annotated, cel: {object: ConfigMap/app/a, rule: self.metadata.annotations.note == 'common'}}
  - expect:
      id: only-at-the-top
      fields:
        Deployment/app/web: {/metadata/labels/team: common, /spec/template/metadata/labels: {app: web}, /spec/template/metadata/annotations: null}
        Service/app/web: {/metadata/labels/team: common, /spec/selector: {app: web}}
  - kustomization: {name: apps, spec: {commonMetadata: {annotations: {note: alone}}}}
  - expect: {id: annotations-alone, fields: {ConfigMap/app/a: {/metadata/labels/team: own, /metadata/annotations/note: alone}}}
  - kustomization: {name: apps}
  - expect:
      id: dropped
      survives: [ConfigMap/app/a]
      cel: {object: ConfigMap/app/a, rule: "self.metadata.labels.team == 'own' && !has(self.metadata.annotations)"}
