format: 2
title: Protected objects outlive their Kustomization, whether a label or an annotation protects them
tags: [api, deletion]
known:
  - kustomize: "<1.8.5"
    fails: [ignored-spared, no-wrong-delete]
    why: The finalizer does not look at the `ssa` policy.
defence: "Upgrade to v1.8.5, or use `reconcile: disabled`."
namespaces: [app]
steps:
  - commit:
      annotated.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: annotated, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
      labelled.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: labelled, namespace: app, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}
      capitalized.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: capitalized, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}}
      paused.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: paused, namespace: app}}
      ignored.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored, namespace: app}}
      plain.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: app}}
  - kustomization: {name: apps}
  - patch: {object: ConfigMap/app/paused, merge: {metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}}
  - patch: {object: ConfigMap/app/ignored, merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}}}
  - delete: Kustomization/flux-system/apps
  - expect:
      id: spared
      gone: [Kustomization/flux-system/apps, ConfigMap/app/plain]
      survives: [ConfigMap/app/annotated, ConfigMap/app/labelled, ConfigMap/app/capitalized, ConfigMap/app/paused]
  - expect: {id: ignored-spared, survives: [ConfigMap/app/ignored]}
