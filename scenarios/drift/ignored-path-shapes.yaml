format: 2
title: An ignored path may name a map, a list, an item or an odd key, and covers nothing beside it
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &widget
            apiVersion: example.com/v1
            kind: Widget
            metadata: {name: patched}
            spec: {map: {a: git, b: git}, list: [a, b], a/b: git, a~b: git, "404": git, size: 1, sizes: 1, enabled: true, text: git, same: git}
          - {<<: *widget, metadata: {name: applied}}
          - {apiVersion: v1, kind: Secret, metadata: {name: rotated}, stringData: {token: first-password, user: first-password}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: replaced}, immutable: true, data: {edition: "${EDITION}", note: "${EDITION}"}}
          - apiVersion: v1
            kind: Service
            metadata: {name: ports}
            spec: {clusterIP: None, ports: [{name: a, port: 80, targetPort: 80}, {name: b, port: 81, targetPort: 81}]}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: scaled}
            spec:
              paused: true
              replicas: 1
              selector: {matchLabels: {app: web}}
              template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "example.invalid/${EDITION}"}]}}
  - kustomization:
      name: apps
      spec: &spec
        targetNamespace: app
        force: true
        postBuild: {substitute: {EDITION: first}}
        ignore:
          - target: {kind: Widget}
            paths: [/spec/same, /spec/no/such/field, /spec/map, /spec/list, /spec/a~1b, /spec/a~0b, /spec/404, /spec/size, /spec/enabled, /spec/text]
          - {target: {kind: Secret}, paths: [/data/token]}
          - {target: {kind: ConfigMap}, paths: [/data/note]}
          - {target: {kind: Service}, paths: [/spec/ports/1/targetPort, /spec/ports/5/targetPort]}
          - {target: {kind: Deployment}, paths: [/spec/replicas]}
  - patch:
      object: Widget/app/patched
      merge: {spec: {map: {a: hand, b: hand}, list: [c], a/b: hand, a~b: hand, "404": hand, size: 0, sizes: 0, enabled: false, text: ""}}
  - apply:
      fieldManager: operator
      manifests: |
        apiVersion: example.com/v1
        kind: Widget
        metadata: {name: applied, namespace: app}
        spec: {map: {a: hand, b: hand}, list: [c], a/b: hand, a~b: hand, "404": hand, size: 0, sizes: 0, enabled: false, text: "", same: git}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: rotated, namespace: app}, data: {token: cm90YXRlZA==, user: cm90YXRlZA==}}
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: ports, namespace: app}
        spec: {ports: [{port: 80, protocol: TCP, targetPort: 90}, {port: 81, protocol: TCP, targetPort: 91}]}
  - run: {command: [kubectl, scale, deployment, scaled, --namespace=app, --replicas=0]}
  - kustomization: {name: apps, spec: {<<: *spec, postBuild: {substitute: {EDITION: second}}}}
  - expect: &kept
      id: kept
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        Widget/app/patched: &widget
          /spec: {map: {a: hand, b: hand}, list: [c], a/b: hand, a~b: hand, "404": hand, size: 0, sizes: 1, enabled: false, text: "", same: git}
        Widget/app/applied: *widget
        Secret/app/rotated: {/data: {token: cm90YXRlZA==, user: Zmlyc3QtcGFzc3dvcmQ=}}
        ConfigMap/app/replaced: {/data: {edition: second, note: second}}
        Service/app/ports: {/spec/ports/0/targetPort: 80, /spec/ports/1/targetPort: 91}
        Deployment/app/scaled: {/spec/replicas: 0, /spec/template/spec/containers/0/image: example.invalid/second}
  - reconcile: apps
  - expect: {<<: *kept, id: still-kept}

  # Flux has given up the fields that the operator changed, but not the one on which they agreed.
  - apply: {fieldManager: operator, manifests: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: applied, namespace: app}}"}
  - expect:
      id: left-to-the-operator
      fields: {Widget/app/applied: {/spec/list: null, /spec/a~1b: null, /spec/a~0b: null, /spec/size: null, /spec/same: git}}
  - delete: Widget/app/applied
