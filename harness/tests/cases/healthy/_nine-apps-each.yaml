format: 1
steps:
  - commit:
      app/cart.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cart}}"
      app/till.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: till}}"
      team/apps.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &app
            apiVersion: kustomize.toolkit.fluxcd.io/v1
            kind: Kustomization
            metadata: {name: app-1}
            spec: &spec
              interval: ${INTERVAL}
              targetNamespace: ${TEAM}
              prune: true
              path: ./app
              nameSuffix: "-1"
              sourceRef: {kind: GitRepository, name: cluster, namespace: flux-system}
          - {<<: *app, metadata: {name: app-2}, spec: {<<: *spec, nameSuffix: "-2", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-3}, spec: {<<: *spec, nameSuffix: "-3", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-4}, spec: {<<: *spec, nameSuffix: "-4", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-5}, spec: {<<: *spec, nameSuffix: "-5", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-6}, spec: {<<: *spec, nameSuffix: "-6", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-7}, spec: {<<: *spec, nameSuffix: "-7", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-8}, spec: {<<: *spec, nameSuffix: "-8", dependsOn: [name: app-1]}}
          - {<<: *app, metadata: {name: app-9}, spec: {<<: *spec, nameSuffix: "-9", dependsOn: [name: app-1]}}
  - kustomization: {name: cluster, spec: {path: ./cluster}}
  - expect: {id: applied, exists: [ConfigMap/((last))/till-9]}
  - commit: {app/till.yaml: null}
  - reconcile: cluster
  - expect: {id: pruned, gone: ["ConfigMap/*/till-*"], survives: ["ConfigMap/*/cart-*"]}
