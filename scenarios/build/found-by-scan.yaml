format: 2
title: Without a kustomization.yaml, every YAML file below the path is applied, and a folder that has one decides for itself
tags: [api, build]
namespaces: [app]
steps:
  - commit:
      apps/a.yml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: yml, namespace: app}}"
      apps/a.yaml: |
        ---
        # An empty document.
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: app}}
        ---
        {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed, namespace: app}}]}
        ---
      apps/empty.yaml: ""
      apps/comment.yaml: "# Nothing yet."
      apps/.dot.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: dot-file, namespace: app}}"
      apps/.dot/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: dot-folder, namespace: app}}"
      apps/deep/apps/er/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: deep, namespace: app}}"
      apps/folder.yaml/a b.v1.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: odd-names, namespace: app}}"
      apps/my-kustomization.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: similar-name, namespace: app}}"
      apps/skipped.json: &skipped '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "skipped", "namespace": "app"}}'
      apps/skipped.yaml.orig: *skipped
      apps/skipped-yaml: *skipped
      apps-two/a.yaml: *skipped
      apps/own/kustomization.yaml: "{namePrefix: own-, resources: [a.json]}"
      apps/own/a.json: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "app"}}'
      apps/own/unlisted.yaml: *skipped
      apps/own/below/values.yaml: "not: a manifest"
      apps/own-not/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: beside, namespace: app}}"
      apps/short/kustomization.yml: "{namePrefix: short-, resources: [../../shared/a.yaml]}"
      apps/short/unlisted.yaml: *skipped
      apps/x/bare/Kustomization: "{namePrefix: bare-, resources: [../../../shared/a.yaml]}"
      apps/x/bare/unlisted.yaml: *skipped
      apps/z.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: last, namespace: app}}"
      shared/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}"
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: &found
      id: found
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory:
        is:
          [ConfigMap/app/yml, ConfigMap/app/first, ConfigMap/app/listed, ConfigMap/app/dot-file, ConfigMap/app/dot-folder,
          ConfigMap/app/deep, ConfigMap/app/odd-names, ConfigMap/app/similar-name, ConfigMap/app/own-a, ConfigMap/app/beside,
          ConfigMap/app/short-a, ConfigMap/app/bare-a, ConfigMap/app/last]
  - commit: {apps/deep/apps/er/a.yaml: "kind: ["}
  - reconcile: apps
  - expect: {<<: *found, id: broken-file-is-not-skipped, reason: BuildFailed}
  - commit: {apps/deep/apps/er/a.yaml: "{apiVersion: v1, metadata: {name: deep, namespace: app}}"}
  - reconcile: apps
  - expect: {<<: *found, id: file-without-kind-is-not-skipped, reason: BuildFailed}

  - kustomization: {name: apps, spec: {path: ./apps/short, nameSuffix: -x}}
  - expect: {id: yml-at-the-path, kustomization: apps, inventory: {is: [ConfigMap/app/short-a-x]}}
  - kustomization: {name: apps, spec: {path: ./apps/x/bare, nameSuffix: -x}}
  - expect: {id: no-extension-at-the-path, kustomization: apps, inventory: {is: [ConfigMap/app/bare-a-x]}}
  - kustomization: {name: apps, spec: {path: ./apps/.dot}}
  - expect: {id: hidden-path, kustomization: apps, inventory: {is: [ConfigMap/app/dot-folder]}}
