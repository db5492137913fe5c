format: 2
title: The deprecated and the rarer fields of a kustomization.yaml take effect, beside a patch that deletes several objects
tags: [api, build]
needs: {kustomize: ">=1.8.0"}
namespaces: [app]
steps:
  - commit:
      base/kustomization.yaml: "{resources: [all.yaml]}"
      base/all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: patched, namespace: app}, data: {a: git}}
          - {<<: *map, metadata: {name: old-name, namespace: app}}
          - {<<: *map, metadata: {name: deleted-one, namespace: app}}
          - {<<: *map, metadata: {name: deleted-two, namespace: app}}
          - {<<: *map, metadata: {name: deleted-three, namespace: app}}
          - {<<: *map, metadata: {name: local, namespace: app, annotations: {config.kubernetes.io/local-config: "true"}}}
          - {apiVersion: v1, kind: Service, metadata: {name: web, namespace: app, annotations: {uses: $(MAP)}}, spec: {clusterIP: None, selector: {app: web}}}
      apps/kustomization.yaml: |
        bases: [../base]
        commonLabels: {team: file}
        patchesStrategicMerge: [merge.yaml]
        patchesJson6902: [{target: {version: v1, kind: ConfigMap, name: patched, namespace: app}, path: operations.yaml}]
        patches:
          - target: {name: old-name}
            patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: new-name}}"
            options: {allowNameChange: true}
        vars: [{name: MAP, objref: {apiVersion: v1, kind: ConfigMap, name: patched}}]
        generators: [generator.yaml]
        transformers: [transformer.yaml]
      apps/merge.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: patched, namespace: app}, data: {b: merged}}"
      apps/operations.yaml: "- {op: add, path: /data/c, value: added}"
      apps/generator.yaml: "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: generated, namespace: app}, literals: [a=git], options: {disableNameSuffixHash: true}}"
      apps/transformer.yaml: "{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: note}, annotations: {note: file}, fieldSpecs: [{path: metadata/annotations, create: true}]}"
  - kustomization:
      name: apps
      spec:
        path: ./apps
        patches:
          - patch: |
              {$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: deleted-one, namespace: app}}
              ---
              {$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: deleted-two, namespace: app}}
          - patch: "{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: deleted-three, namespace: app}}"
  - expect:
      id: all-take-effect
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/patched, ConfigMap/app/new-name, ConfigMap/app/generated, Service/app/web]}
      fields:
        ConfigMap/app/patched: {/data: {a: git, b: merged, c: added}, /metadata/annotations/note: file}
        Service/app/web: {/spec/selector: {app: web, team: file}, /metadata/annotations/uses: patched}
