format: 2
title: Each manager that `--override-manager-before-dry-run` names loses its fields, however it wrote them, except in objects that Flux shares or skips
links: [https://github.com/fluxcd/kustomize-controller/pull/1747]
tags: [api, drift]
needs: {kustomize: ">=1.10.0"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, flags: [--override-manager-before-dry-run=first, --override-manager-before-dry-run=second]}
  - use: {file: _web.yaml, with: {image: "example.invalid/web:1"}}
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-updated}, data: {a: git}}
          - {<<: *map, metadata: {name: clean-applied}}
          - {<<: *map, metadata: {name: clean-of-both}}
          - {<<: *map, metadata: {name: kept-longer-name}}
          - {<<: *map, metadata: {name: kept-merged, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}}
          - {<<: *map, metadata: {name: kept-merged-by-hand}}
          - {<<: *map, metadata: {name: kept-merged-now, annotations: {kustomize.toolkit.fluxcd.io/ssa: Override}}}
          - {<<: *map, metadata: {name: kept-seed, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - patch: {object: ConfigMap/app/clean-updated, merge: {data: {b: hand}}, fieldManager: first}
  - patch: {object: ConfigMap/app/clean-of-both, merge: {data: {c: hand}}, fieldManager: second}
  - patch: {object: ConfigMap/app/kept-longer-name, merge: {data: {b: hand}}, fieldManager: first-v2}
  - apply:
      fieldManager: first
      manifests: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-of-both, namespace: app}, data: {b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept-merged, namespace: app}, data: {b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept-merged-now, namespace: app}, data: {b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept-seed, namespace: app}, data: {b: hand}}
  - apply:
      fieldManager: second
      manifests: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: clean-applied, namespace: app}, data: {b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept-merged-by-hand, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}, data: {b: hand}}
  # With this claim on a container that git then drops, the dry run fails unless the claim goes first.
  - run:
      command: [kubectl, patch, deployment, web, --namespace=app, --field-manager=second,
                "--patch={\"spec\": {\"template\": {\"spec\": {\"containers\": [{\"name\": \"proxy\", \"workingDir\": \"/srv\"}]}}}}"]
  - run: {command: [sed, "/name: proxy/d", web.yaml], commitOutput: web.yaml}
  - run: {command: [sed, s/Override/Merge/, all.yaml], commitOutput: all.yaml}
  - reconcile: apps
  - expect: &sorted
      id: sorted-out
      kustomization: apps
      reason: ReconciliationSucceeded
      survives: [Deployment/app/web, ConfigMap/app/*]
      cel: {object: Deployment/app/web, rule: "self.spec.template.spec.containers.map(it, it.name) == ['web']"}
      fields:
        ConfigMap/app/clean-*: {/data: {a: git}}
        ConfigMap/app/kept-*: {/data: {a: git, b: hand}}
  - reconcile: apps
  - expect: {<<: *sorted, id: stays-so}
