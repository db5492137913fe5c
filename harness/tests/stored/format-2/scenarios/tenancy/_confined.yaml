# With this `spec`, `team/apps` applies, prunes and finalizes with the tenant's rights and no more.
format: 2
steps:
  - commit:
      kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      stale.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stale, namespace: app}}
  - kustomization: {name: team/apps, spec: ((spec))}
  - commit:
      stale.yaml: null
      escape.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: escape, namespace: flux-system}}
  - reconcile: team/apps
  - expect:
      id: cannot-escape
      kustomization: team/apps
      reason: ReconciliationFailed
      message: {has: ["serviceaccount:team:tenant"]}
      gone: [ConfigMap/flux-system/escape]
      survives: [ConfigMap/app/stale]
  - commit: {escape.yaml: null}
  - reconcile: team/apps
  - expect: {id: pruned, gone: [ConfigMap/app/stale], survives: [ConfigMap/app/kept]}
  - delete: Kustomization/team/apps
  - expect: {id: finalized, gone: [Kustomization/team/apps, ConfigMap/app/kept]}
