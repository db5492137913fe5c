# A parent renames its child Kustomization, which has this deletion `policy`.
format: 2
steps:
  - commit:
      apps/db.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: app}}
      cluster/child.yaml: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: "${CHILD}", namespace: flux-system}
        spec:
          path: ./apps
          prune: true
          deletionPolicy: ((policy))
          interval: 24h
          sourceRef: {kind: GitRepository, name: parent}
  - kustomization: {name: parent, spec: {path: ./cluster, postBuild: {substitute: {CHILD: old}}}}
  - expect: {id: synced, kustomization: old, inventory: {is: [ConfigMap/app/db]}}

  # A new Kustomization begins by adding its finalizer, so the old one nearly always wins this race.
  - inject: {name: old-goes-first, api: {verb: patch, object: Kustomization/flux-system/new, action: hold}}
  - kustomization: {name: parent, spec: {path: ./cluster, postBuild: {substitute: {CHILD: new}}}}
  - lift: old-goes-first
  - expect:
      id: renamed
      kustomization: new
      inventory: {is: [ConfigMap/app/db]}
      gone: [Kustomization/flux-system/old]
  - expect: {id: workload-survives, survives: [ConfigMap/app/db]}
