format: 2
title: Only `${NAME}` is a variable, a quote keeps a number text, and no value of any Secret is repeated in an error
tags: [api, substitution, secret]
needs: {kustomize: ">=1.9.6"}
namespaces: [app]
steps:
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: first, namespace: flux-system}, stringData: {A: top!secret-a, B: top!secret-b}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: second, namespace: flux-system}, stringData: {C: top!secret-c}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: flux-system}, data: {OPEN: in!the-open}}
  - commit:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, namespace: app}
        data:
          bare: $ID
          escaped: $${ID}
          number: ${QUOTE}${ID}${QUOTE}
  - kustomization:
      name: apps
      spec:
        postBuild:
          substitute: {ID: "123", QUOTE: '"'}
          substituteFrom: [{kind: Secret, name: first}, {kind: ConfigMap, name: plain}, {kind: Secret, name: second}]
  - expect: {id: substituted, fields: {ConfigMap/app/a: {/data: {bare: $ID, escaped: "${ID}", number: "123"}}}}
  - commit:
      b.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app, labels: {a: "${A}", b: "${B}", c: "${C}", again: "${A}", open: "${OPEN}"}}}'
      c.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: app}}'
  - reconcile: apps
  - until: {kustomization: apps, events: {has: [ReconciliationFailed]}}
  - expect:
      id: all-masked
      kustomization: apps
      message: {has: [in!the-open], lacks: [top!secret]}
      events: {lacks: [top!secret]}
      log: {lacks: [top!secret]}
