format: 2
title: With CancelHealthCheckOnNewRevision, a new spec, a request, a watched ConfigMap or Secret, or an OCI revision ends the wait
tags: [health, oci]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, featureGates: {CancelHealthCheckOnNewRevision: true}}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {words: "${ONE} ${TWO}"}}
  - publish: {}
  - source: {name: apps, kind: OCIRepository}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {ONE: old}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: two, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, stringData: {TWO: old}}
  - detach: apps
  - kustomization:
      name: apps
      spec:
        timeout: 10m
        healthChecks: [{apiVersion: v1, kind: ConfigMap, name: never, namespace: app}]
        postBuild: {substituteFrom: [{kind: ConfigMap, name: one}, {kind: Secret, name: two}]}
  - patch: {object: ConfigMap/flux-system/one, merge: {data: {ONE: new}}}
  - until: {fields: {ConfigMap/app/a: {/data/words: new old}}}
  - patch: {object: Secret/flux-system/two, merge: {stringData: {TWO: new}}}
  - until: {fields: {ConfigMap/app/a: {/data/words: new new}}}

  - delete: ConfigMap/app/a
  - patch: {object: Kustomization/flux-system/apps, merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: by-hand}}}}
  - until: {exists: [ConfigMap/app/a]}

  - commit:
      a.yaml: null
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}}
  - publish: {}
  - patch: {object: OCIRepository/flux-system/apps, merge: {metadata: {annotations: {reconcile.fluxcd.io/requestedAt: by-hand}}}}
  - until: {exists: [ConfigMap/app/b], gone: [ConfigMap/app/a]}
  - expect: {id: none-counts-as-applied, fields: {Kustomization/flux-system/apps: {/status/lastAppliedRevision: null}}}

  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {healthChecks: null}}}
  - join: apps
  - expect: {id: never-failed, kustomization: apps, reason: ReconciliationSucceeded, events: {lacks: [HealthCheckFailed]}}
