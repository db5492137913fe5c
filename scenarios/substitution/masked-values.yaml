format: 2
title: A Secret's value is kept out of an error whatever it looks like, and after it has changed
tags: [substitution, secret]
needs: {kustomize: ">=1.9.6"}
retryDelay: 1h
namespaces: [app]
steps:
  - apply: |
      apiVersion: v1
      kind: Secret
      metadata: {name: vars, namespace: flux-system}
      stringData: {EMPTY: "", SHORT: q!z, SIGNS: "hush!(a+b)[c]*", LINES: "hush!one\ntwo\n", SHADOWING: hush!shadowing}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: optional, namespace: flux-system}, stringData: {OPTIONAL: hush!optional}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {SHADOWING: unused, OPEN: in!the-open}}
  - commit:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: a
          namespace: app
          labels: {a: "${SHORT}", b: "${SIGNS}", c: "${LINES}", d: "${SHADOWING}", e: "x${OPTIONAL}x", f: "${OPEN}", g: "${INLINE}"}
      # The last object that is built has no variables.
      z.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: z, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}
  - kustomization:
      name: apps
      spec:
        postBuild:
          substitute: {INLINE: in!the-spec}
          substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}, {kind: Secret, name: optional, optional: true}, {kind: Secret, name: absent, optional: true}]
  - until: {kustomization: apps, events: {has: [ReconciliationFailed]}}
  - expect: &masked
      id: masked
      kustomization: apps
      reason: ReconciliationFailed
      message: {has: [in!the-open, in!the-spec], lacks: [hush!, q!z]}
      events: {lacks: [hush!, q!z]}
      log: {lacks: [hush!, q!z]}
  - patch: {object: Secret/flux-system/optional, merge: {stringData: {OPTIONAL: hush!rotated}}}
  - reconcile: apps
  - expect: {<<: *masked, id: new-value-masked}
