format: 2
title: Each entry of `dependsOn` is judged by itself, with its own namespace, expression and source
tags: [api, dependencies]
namespaces: [team]
steps:
  - commit: {empty/README.md: Nothing.}
  - publish: {}
  - kustomization: {name: base, spec: {path: ./empty}}
  - kustomization: {name: team/base, spec: {path: ./missing}}
  - kustomization: {name: team/good, spec: {path: ./empty}}
  - source: {name: base, kind: OCIRepository}
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: packaged, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: &spec {interval: 24h, prune: true, path: ./empty}
            sourceRef: {kind: OCIRepository, name: base}
        - <<: *kustomization
          metadata: {name: lagging, namespace: flux-system, finalizers: [finalizers.fluxcd.io], labels: {version: one}}
          spec: {<<: *spec, sourceRef: {kind: GitRepository, name: base}}
        - <<: *kustomization
          metadata: {name: never-run, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, sourceRef: {kind: GitRepository, name: base}, suspend: true}
  - patch: {object: Kustomization/flux-system/lagging, merge: {spec: {suspend: true}}}
  - commit: {empty/README.md: Still nothing.}
  - run: {command: [flux, reconcile, source, git, base]}
  # Suspended, these stay Ready throughout the restart.
  - patch: {object: Kustomization/flux-system/base, merge: {spec: {suspend: true}}}
  - patch: {object: Kustomization/flux-system/packaged, merge: {spec: {suspend: true}}}
  - patch: {object: Kustomization/team/good, merge: {spec: {suspend: true}}}
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: back-home, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: &spec {interval: 24h, prune: true, path: ./empty, sourceRef: {kind: GitRepository, name: base}}
            dependsOn: [{name: good, namespace: team}, {name: base}]
        - <<: *kustomization
          metadata: {name: other-kind, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: packaged}]}
        - <<: *kustomization
          metadata: {name: excused, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            dependsOn: [{name: lagging, readyExpr: 'true'}, {name: never-run, readyExpr: 'true'}, {name: base, namespace: team, readyExpr: 'true'}]
        - <<: *kustomization
          metadata: {name: same-version, namespace: flux-system, finalizers: [finalizers.fluxcd.io], labels: {version: one}}
          spec: {<<: *spec, dependsOn: [{name: lagging, readyExpr: dep.metadata.labels.version == self.metadata.labels.version}]}
        - <<: *kustomization
          metadata: {name: other-version, namespace: flux-system, finalizers: [finalizers.fluxcd.io], labels: {version: two}}
          spec: {<<: *spec, dependsOn: [{name: lagging, readyExpr: dep.metadata.labels.version == self.metadata.labels.version}]}
        - <<: *kustomization
          metadata: {name: namesakes, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: base}, {name: base, namespace: team}]}
        - <<: *kustomization
          metadata: {name: same-expression, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            dependsOn: [{name: base, readyExpr: dep.metadata.name == 'base'}, {name: packaged, readyExpr: dep.metadata.name == 'base'}]
        - <<: *kustomization
          metadata: {name: listed-twice, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: base}, {name: base, readyExpr: 'false'}]}
        - <<: *kustomization
          metadata: {name: lagging-last, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: packaged}, {name: base}, {name: lagging}]}
        - <<: *kustomization
          metadata: {name: after-never-run, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: never-run}]}
        - <<: *kustomization
          metadata: {name: absent, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: nothing, readyExpr: 'true'}]}
        - <<: *kustomization
          metadata: {name: not-a-boolean, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, dependsOn: [{name: base}, {name: packaged, readyExpr: '1 + 1'}]}
  - expect: {id: back-home, kustomization: back-home, reason: ReconciliationSucceeded}
  - expect: {id: other-kind, kustomization: other-kind, reason: ReconciliationSucceeded}
  - expect: {id: excused, kustomization: excused, reason: ReconciliationSucceeded}
  - expect: {id: same-version, kustomization: same-version, reason: ReconciliationSucceeded}
  - expect: {id: other-version, kustomization: other-version, reason: DependencyNotReady}
  - expect: {id: namesakes, kustomization: namesakes, reason: DependencyNotReady}
  - expect: {id: same-expression, kustomization: same-expression, reason: DependencyNotReady}
  - expect: {id: listed-twice, kustomization: listed-twice, reason: DependencyNotReady}
  - expect: {id: lagging-last, kustomization: lagging-last, reason: DependencyNotReady}
  - expect: {id: after-never-run, kustomization: after-never-run, reason: DependencyNotReady}
  - expect: {id: absent, kustomization: absent, reason: DependencyNotReady}
  - expect: {id: not-a-boolean, kustomization: not-a-boolean, reason: InvalidCELExpression}

  - restart: {controller: kustomize, featureGates: {AdditiveCELDependencyCheck: true}}
  - expect: {id: revision-counts-too, kustomization: same-version, reason: DependencyNotReady}
  - expect: {id: expression-still-counts, kustomization: listed-twice, reason: DependencyNotReady}
