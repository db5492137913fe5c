format: 2
title: Variables come afresh from exactly the holders that are listed, in the Kustomization's own namespace
tags: [api, substitution]
retryDelay: 1h
namespaces: [app]
steps:
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {A: secret, B: secret, SECRET_LINES: "one\ntwo\n"}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {B: map, C: map, EMPTIED: map, INLINE: map, MAP_LINES: "one\ntwo\n", SPACED: " a  b "}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars-two, namespace: flux-system}, data: {C: two, D: two, EMPTIED: ""}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: empty, namespace: flux-system}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: app}, data: {B: elsewhere}}
  - commit:
      a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, namespace: app}
        data:
          order: ${A} ${B} ${C} ${D:=unset}
          empty: x${EMPTIED}${INLINE}x
          lines: ${SECRET_LINES} ${MAP_LINES} ${INLINE_LINES:=unset}
          spaced: x${SPACED}x
  - kustomization:
      name: apps
      spec:
        targetNamespace: app
        postBuild:
          substitute: {INLINE: "", INLINE_LINES: "one\ntwo\n"}
          substituteFrom:
            - {kind: Secret, name: absent, optional: true}
            - {kind: Secret, name: vars, optional: true}
            - {kind: ConfigMap, name: absent, optional: true}
            - {kind: ConfigMap, name: vars, optional: false}
            - {kind: Secret, name: empty}
            - {kind: ConfigMap, name: vars-two, optional: true}
  - expect: {id: merged, fields: {ConfigMap/app/a: {/data: {order: secret map two two, empty: xx, lines: onetwo onetwo onetwo, spaced: x a  b x}}}}

  - patch: {object: ConfigMap/flux-system/vars-two, merge: {data: {C: null, D: null}}}
  - reconcile: apps
  - expect: {id: removed-keys-forgotten, fields: {ConfigMap/app/a: {/data/order: secret map map unset}}}

  - inject: {name: secret-unreadable, api: {verb: get, object: Secret/flux-system/empty, respond: 403}}
  - kustomization:
      name: apps
      spec:
        postBuild:
          substituteFrom: [{kind: Secret, name: vars}, {kind: ConfigMap, name: vars}, {kind: Secret, name: vars}, {kind: Secret, name: empty, optional: true}, {kind: ConfigMap, name: vars-two, optional: true}]
  - expect: &refused {id: unreadable-secret-is-not-absent, kustomization: apps, reason: BuildFailed, fields: {ConfigMap/app/a: {/data/order: secret map map unset}}}
  - inject: {name: map-unreadable, api: {verb: get, object: ConfigMap/flux-system/vars-two, respond: 500}}
  - lift: secret-unreadable
  - reconcile: apps
  - expect: {<<: *refused, id: unreadable-map-is-not-absent}
  - lift: map-unreadable
  - reconcile: apps
  - expect: {id: listed-twice, fields: {ConfigMap/app/a: {/data/order: secret secret map unset, /data/empty: xmapx, /data/lines: onetwo onetwo unset}}}

  - patch: {object: ConfigMap/flux-system/vars-two, merge: {data: {C: two, not-a-name: unused}}}
  - reconcile: apps
  - expect: {id: invalid-name, kustomization: apps, reason: BuildFailed, message: {has: [not-a-name]}}
  - kustomization:
      name: apps
      spec: {postBuild: {substituteFrom: [{kind: Secret, name: vars}, {kind: ConfigMap, name: vars}, {kind: ConfigMap, name: absent, optional: true}, {kind: Secret, name: absent}]}}
  - expect: {id: optional-is-per-entry, kustomization: apps, reason: BuildFailed, message: {has: [absent]}}
  - kustomization: {name: apps, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: absent, optional: true}]}}}
  - expect: {id: no-variables-left, fields: {ConfigMap/app/a: {/data/spaced: "x${SPACED}x"}}}
