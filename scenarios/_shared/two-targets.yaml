# Commits two objects with these `annotations`, which differ in all that a target can select by.
format: 2
steps:
  - commit:
      picked.yaml: |
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: picked, namespace: other, labels: {pick: me}, annotations: {pick: me, ((annotations))}}
        spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}
      passed.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: passed, namespace: app, annotations: {pick: not-me, ((annotations))}}}
