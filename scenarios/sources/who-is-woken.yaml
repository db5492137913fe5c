format: 2
title: A new revision wakes every Kustomization that uses the source, even if no file has changed, and no other
tags: [api, sources]
namespaces: [app, team]
steps:
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: first}}"}
  - tag: v1
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: second}}"}
  - tag: v2
  - tag: v2-final
  - source: {name: shared, spec: {ref: {tag: v1}}}
  - source: {name: team/shared, spec: {ref: {tag: v1}}}
  - kustomization: {name: base, spec: {namePrefix: base-, sourceRef: {kind: GitRepository, name: shared, namespace: team}}}
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: plain, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: &spec {interval: 24h, prune: true}
            namePrefix: plain-
            sourceRef: {kind: GitRepository, name: shared}
        - <<: *kustomization
          metadata: {name: plain, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: namesake-, sourceRef: {kind: GitRepository, name: shared, namespace: flux-system}}
        - <<: *kustomization
          metadata: {name: spelt-out, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: spelt-out-, sourceRef: {kind: GitRepository, name: shared, namespace: flux-system}}
        - <<: *kustomization
          metadata: {name: asleep, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: asleep-, sourceRef: {kind: GitRepository, name: shared}, suspend: true}
        - <<: *kustomization
          metadata: {name: broken, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: broken-, sourceRef: {kind: GitRepository, name: shared}, path: ./missing}
        - <<: *kustomization
          metadata: {name: after-an-outsider, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: after-an-outsider-
            sourceRef: {kind: GitRepository, name: shared}
            dependsOn: [{name: base, readyExpr: 'true'}]
        - <<: *kustomization
          metadata: {name: after-a-sibling, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: after-a-sibling-
            sourceRef: {kind: GitRepository, name: shared}
            dependsOn: [{name: plain, readyExpr: 'true'}]
        - <<: *kustomization
          metadata: {name: neighbour, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: neighbour-, sourceRef: {kind: GitRepository, name: shared}}
  # Any reconcile of `neighbour` would undo this.
  - patch: {object: ConfigMap/app/neighbour-a, merge: {data: {edition: by-hand}}}
  - source: {name: shared, spec: {ref: {tag: v2}}}
  - expect:
      id: woken
      fields:
        ConfigMap/app/plain-a: {/data/edition: second}
        ConfigMap/app/namesake-a: {/data/edition: second}
        ConfigMap/app/spelt-out-a: {/data/edition: second}
        ConfigMap/app/after-an-outsider-a: {/data/edition: second}
        ConfigMap/app/after-a-sibling-a: {/data/edition: second}
        ConfigMap/app/base-a: {/data/edition: first}
        ConfigMap/app/neighbour-a: {/data/edition: by-hand}

  - source: {name: shared, spec: {ref: {tag: v2-final}}}
  - expect: {id: same-files, cel: {object: Kustomization/flux-system/plain, rule: self.status.lastAppliedRevision.startsWith('v2-final@')}}
  - patch: {object: ConfigMap/app/plain-a, merge: {data: {edition: by-hand}}}
  - source: {name: shared, spec: {ref: {tag: v2-final}, timeout: 2m}}
  - patch: {object: Kustomization/flux-system/plain, merge: {metadata: {labels: {team: web}, annotations: {note: hello}}}}
  - expect:
      id: nothing-new
      fields:
        ConfigMap/app/plain-a: {/data/edition: by-hand}

  - patch: {object: Kustomization/flux-system/spelt-out, merge: {spec: {sourceRef: {namespace: team}}}}
  - expect:
      id: moved
      fields:
        ConfigMap/app/spelt-out-a: {/data/edition: first}
  - source: {name: team/shared, spec: {ref: {tag: v2}}}
  - expect:
      id: follows-its-new-source
      fields:
        ConfigMap/app/spelt-out-a: {/data/edition: second}
        ConfigMap/app/neighbour-a: {/data/edition: second}
        ConfigMap/app/plain-a: {/data/edition: by-hand}
