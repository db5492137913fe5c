# A value from a Secret, which is no valid label, is substituted into a ConfigMap with these `labels`.
format: 2
steps:
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {TOKEN: top!secret, EMPTY: ""}}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app, labels: ((labels))}, data: {token: "${TOKEN}"}}
  - kustomization: {name: apps, spec: {postBuild: {substituteFrom: [{kind: Secret, name: vars}]}}}
  - expect: {id: result, kustomization: apps, reason: ((reason))}
  - until: {kustomization: apps, events: {has: [((reason))]}}
  - expect: {id: not-in-status, kustomization: apps, message: {lacks: [top!secret]}}
  - expect: {id: not-in-events, kustomization: apps, events: {lacks: [top!secret]}}
  - expect: {id: not-in-log, log: {lacks: [top!secret]}}
