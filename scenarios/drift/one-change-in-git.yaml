format: 2
title: The smallest change to a manifest reaches the cluster, whether it adds, alters or removes something
tags: [workload, drift]
namespaces: [app]
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      unchanged.yaml: |
        {apiVersion: v1, kind: Service, metadata: {name: no-protocol, namespace: app}, spec: {clusterIP: None, ports: [{port: 80}]}}
        ---
        {apiVersion: v1, kind: ResourceQuota, metadata: {name: other-unit, namespace: app}, spec: {hard: {limits.cpu: 1000m}}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: both-forms, namespace: app}, data: {a: b2xk}, stringData: {a: plain-password}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: no-rules, namespace: app}, rules: []}
        ---
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: with-status, namespace: app}, status: {phase: exported}}
      changed.yaml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: gains-annotation}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: other-annotation, annotations: {a: old}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-annotation, annotations: {a: old}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: gains-label}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: other-label, labels: {a: old}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-label, labels: {a: old}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: gains-key}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: empty-value}, data: {a: old}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-key}, data: {a: old, b: old}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-all-keys}, data: {a: old}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: other-bytes}, binaryData: {a: AAAA}}
          - {apiVersion: v1, kind: Secret, metadata: {name: other-value}, stringData: {a: first-password}}
          - {apiVersion: v1, kind: Secret, metadata: {name: loses-value}, stringData: {a: first-password, b: first-password}}
          - {apiVersion: v1, kind: Service, metadata: {name: loses-port}, spec: {clusterIP: None, ports: [{name: a, port: 80}, {name: b, port: 81}]}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: loses-rules}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: other-order}, spec: {list: [a, b]}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: turns-false}, spec: {enabled: true}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: loses-field}, spec: {deep: {a: 1, b: 2}}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - expect: {id: applied, kustomization: apps, reason: ReconciliationSucceeded, fields: {Secret/app/both-forms: {/data/a: cGxhaW4tcGFzc3dvcmQ=}}}
  - reconcile: apps

  - commit:
      changed.yaml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: gains-annotation, annotations: {a: new}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: other-annotation, annotations: {a: new}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-annotation}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: gains-label, labels: {a: new}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: other-label, labels: {a: new}}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-label}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: gains-key}, data: {a: new}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: empty-value}, data: {a: ""}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-key}, data: {b: old}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: loses-all-keys}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: other-bytes}, binaryData: {a: AAAB}}
          - {apiVersion: v1, kind: Secret, metadata: {name: other-value}, stringData: {a: plain-password}}
          - {apiVersion: v1, kind: Secret, metadata: {name: loses-value}, stringData: {b: first-password}}
          - {apiVersion: v1, kind: Service, metadata: {name: loses-port}, spec: {clusterIP: None, ports: [{name: a, port: 80}]}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: loses-rules}, rules: []}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: other-order}, spec: {list: [b, a]}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: turns-false}, spec: {enabled: false}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: loses-field}, spec: {deep: {b: 2}}}
  - reconcile: apps
  # The invariant `in-sync` checks all that git still says.
  - expect:
      id: nothing-lingers
      kustomization: apps
      reason: ReconciliationSucceeded
      survives: [ConfigMap/app/*, Secret/app/*, Service/app/*, Widget/app/*]
      fields:
        ConfigMap/app/loses-annotation: {/metadata/annotations/a: null}
        ConfigMap/app/loses-label: {/metadata/labels/a: null}
        ConfigMap/app/empty-value: {/data/a: ""}
        ConfigMap/app/loses-key: {/data/a: null}
        ConfigMap/app/loses-all-keys: {/data: null}
        Secret/app/loses-value: {/data/a: null}
        Service/app/loses-port: {/spec/ports/1: null}
        Role/app/loses-rules: {/rules/0: null}
        Widget/app/loses-field: {/spec/deep/a: null}
