format: 2
title: Flux undoes what kubectl has changed and whatever differs from git, and leaves the rest of an object alone
tags: [api, drift]
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: kubectl-adds-label}, data: {a: git}}
          - {<<: *map, metadata: {name: kubectl-adds-annotation}}
          - {<<: *map, metadata: {name: kubectl-adds-finalizer}}
          - {<<: *map, metadata: {name: operator-adds}}
          - {<<: *map, metadata: {name: merged-by-hand}}
          - {<<: *map, metadata: {name: loses-key}}
          - {<<: *map, metadata: {name: loses-owner}}
          - {<<: *map, metadata: {name: loses-label, labels: {a: git}}}
          - {<<: *map, metadata: {name: loses-annotation, annotations: {a: git}}}
          - {<<: *map, metadata: {name: merged-but-overlapping, annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}}
          - {apiVersion: v1, kind: Secret, metadata: {name: edited}, stringData: {password: plain-password}}
          - &free
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: replicas-free}
            spec: &spec
              paused: true
              selector: {matchLabels: {app: web}}
              template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: example.invalid/web}]}}
          - {<<: *free, metadata: {name: replicas-fixed}, spec: {<<: *spec, replicas: 0}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - patch: {object: ConfigMap/app/kubectl-adds-label, merge: {metadata: {labels: {b: hand}}}, fieldManager: kubectl-label}
  - patch: {object: ConfigMap/app/kubectl-adds-annotation, merge: {metadata: {annotations: {b: hand}}}, fieldManager: kubectl-annotate}
  - patch: {object: ConfigMap/app/kubectl-adds-finalizer, merge: {metadata: {finalizers: [example.com/hand]}}, fieldManager: kubectl-patch}
  - patch: {object: ConfigMap/app/operator-adds, merge: {metadata: {labels: {b: hand}, annotations: {b: hand}}, data: {b: hand}}, fieldManager: not-kubectl}
  - patch:
      object: ConfigMap/app/merged-by-hand
      merge: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}, data: {b: hand}}
      fieldManager: kubectl-edit
  - patch: {object: ConfigMap/app/merged-but-overlapping, merge: {data: {a: hand}}, fieldManager: kubectl-edit}
  - patch: {object: ConfigMap/app/loses-key, merge: {data: {a: null}}}
  - patch: {object: ConfigMap/app/loses-owner, merge: {metadata: {labels: null}}}
  - patch: {object: ConfigMap/app/loses-label, merge: {metadata: {labels: {a: null}}}}
  - patch: {object: ConfigMap/app/loses-annotation, merge: {metadata: {annotations: null}}}
  - patch: {object: Secret/app/edited, merge: {stringData: {password: typed-by-hand}}}
  - run: {command: [kubectl, scale, deployments, --all, --namespace=app, --replicas=3]}
  - reconcile: apps
  # The invariant `in-sync` checks all that git says.
  - expect:
      id: sorted-out
      kustomization: apps
      reason: ReconciliationSucceeded
      survives: [ConfigMap/app/*, Deployment/app/*]
      fields:
        ConfigMap/app/kubectl-adds-label: {/metadata/labels/b: null}
        ConfigMap/app/kubectl-adds-annotation: {/metadata/annotations/b: null}
        ConfigMap/app/kubectl-adds-finalizer: {/metadata/finalizers: null}
        ConfigMap/app/operator-adds: {/metadata/labels/b: hand, /metadata/annotations/b: hand, /data/b: hand}
        ConfigMap/app/merged-by-hand: {/data/b: hand}
        ConfigMap/app/merged-but-overlapping: {/data/a: git}
        ConfigMap/app/loses-owner: {/metadata/labels/kustomize.toolkit.fluxcd.io~1name: apps}
        Deployment/app/replicas-free: {/spec/replicas: 3}
        Deployment/app/replicas-fixed: {/spec/replicas: 0}
