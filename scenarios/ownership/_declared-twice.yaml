# Both `first` and `last` declare the ConfigMap `shared`, and `last` wrote it last. Then `dropper` drops it.
format: 2
steps:
  - commit:
      first/README.md: Team one.
      last/README.md: Team two.
      first/shared.yaml: &shared |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: app}}
      last/shared.yaml: *shared
  - kustomization: {name: first, spec: {path: ./first}}
  - kustomization: {name: last, spec: {path: ./last}}

  - commit: {((dropper))/shared.yaml: null}
  - reconcile: ((dropper))
  - expect: {id: dropped, kustomization: ((dropper)), inventory: {is: []}}
  - expect:
      id: still-wanted
      kustomization: ((keeper))
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/shared]}
  - expect: {id: shared-survives, survives: [ConfigMap/app/shared]}
