format: 2
title: A controller that watches one shard or one namespace still reads the dependencies, sources and variables that its Kustomizations name
tags: [api, tenancy, dependencies]
namespaces: [app, team]
steps:
  - commit:
      empty/README.md: Nothing.
      apps/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {words: "${ONE} ${TWO}"}}
  - kustomization: {name: base, spec: {path: ./empty}}
  - kustomization: {name: team/base, spec: {path: ./empty}}
  - source: {name: apps}
  - restart: {controller: kustomize, flags: ["--watch-label-selector=shard in (a,b)"]}
  # Only the Kustomizations carry the label of the shard.
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {ONE: first}}
        - {apiVersion: v1, kind: Secret, metadata: {name: two, namespace: flux-system}, stringData: {TWO: second}}
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: apps, namespace: flux-system, labels: {shard: a}}
          spec:
            <<: &spec {interval: 24h, prune: true, path: ./empty, sourceRef: {kind: GitRepository, name: base}}
            path: ./apps
            sourceRef: {kind: GitRepository, name: apps}
            dependsOn: [{name: base}, {name: base, namespace: team}]
            postBuild: {substituteFrom: [{kind: ConfigMap, name: one}, {kind: Secret, name: two}]}
        - {<<: *kustomization, metadata: {name: other-shard, namespace: flux-system, labels: {shard: ab}}, spec: {<<: *spec, suspend: false}}
  - until: {fields: {ConfigMap/app/a: {/data/words: first second}}}
  - patch: {object: ConfigMap/flux-system/one, merge: {data: {ONE: changed}}}
  - until: {fields: {ConfigMap/app/a: {/data/words: changed second}}}

  - restart: {controller: kustomize, flags: [--watch-all-namespaces=false, --watch-label-selector=shard=a]}
  - patch: {object: Kustomization/team/base, merge: {metadata: {labels: {shard: a}}}}
  - commit:
      apps/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}}
  - reconcile: apps
  - expect: {id: both-flags, kustomization: apps, reason: ReconciliationSucceeded, exists: [ConfigMap/app/b]}
  - apply: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: other-namespace, namespace: team, labels: {shard: a}}
      spec: {interval: 24h, prune: true, path: ./empty, sourceRef: {kind: GitRepository, name: base}}
  - reconcile: apps
  - expect: {id: others-untouched, fields: {Kustomization/*/other-*: {/metadata/finalizers: null, /status/conditions: null}}}
