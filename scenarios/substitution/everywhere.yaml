format: 2
title: Variables are substituted in every form and in every part of what was built, except in objects that opt out
tags: [api, substitution]
namespaces: [app]
steps:
  - commit:
      kustomization.yaml: |
        resources: [all.yaml]
        configMapGenerator: [{name: generated, namespace: app, literals: ["word=${WORD}"], options: {disableNameSuffixHash: true}}]
      all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: off-by-label, namespace: app, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}, annotations: {other: note}}, data: {word: "${WORD} ${UNSET} $${WORD}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: off-label-only, namespace: app, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}, annotations: {kustomize.toolkit.fluxcd.io/substitute: enabled}}, data: {word: "${WORD} ${UNSET} $${WORD}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: off-annotation-only, namespace: app, labels: {kustomize.toolkit.fluxcd.io/substitute: enabled}, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}, data: {word: "${WORD} ${UNSET} $${WORD}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: on-enabled, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/substitute: enabled}}, data: {word: "${WORD}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: on-other-marks, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled, kustomize.toolkit.fluxcd.io/prune: disabled, example.com/substitute: disabled}}, data: {word: "${WORD}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: "named-${WORD}", namespace: "${SPACE}", labels: {"${WORD}": "${WORD}"}}, data: {"${WORD}": key}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: only-escaped, namespace: app}, data: {word: "$${WORD}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: only-default, namespace: app}, data: {word: "${UNSET:=flux}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: patched, namespace: app}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: coded, namespace: app}, data: {word: "${CODED}", hidden: JHtXT1JEfQ==}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "reads-${WORD}"}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get], resourceNames: ["${WORD}"]}]}
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          replicas: ${ZERO}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              enableServiceLinks: ${OFF_FLAG}
              containers: [{name: web, image: example.invalid/web, args: ["$(WORD)", "--word=${WORD}"]}]
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: forms, namespace: app}
        data:
          names: ${WORD} ${word} ${WORD_2} ${_w}
          defaults: ${WORD:=other} ${EMPTY:=other} ${UNSET:-other} ${UNSET:=${WORD}}
          parts: ${WORD:1} ${WORD:0:2} ${WORD/l/L} ${WORD^^} ${WORD#f} ${WORD%x}
          once: x${INDIRECT}
          script: |
            echo ${WORD}
            echo $WORD ${WORD}
  - kustomization:
      name: apps
      spec:
        images: [{name: example.invalid/web, newTag: "${WORD}"}]
        patches: [{patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: patched, namespace: app}, data: {word: '${WORD}'}}"}]
        postBuild:
          substitute: {WORD: flux, word: lower, WORD_2: longer, _w: short, EMPTY: "", SPACE: app, CODED: Zmx1eA==, ZERO: "0", OFF_FLAG: "false", INDIRECT: "${WORD}"}
  - expect: {id: opted-out, cel: {object: ConfigMap/app/off-*, rule: "self.data.word == '${WORD} ${UNSET} $${WORD}'"}}
  - expect:
      id: substituted
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        ConfigMap/app/on-*: &flux {/data/word: flux}
        ConfigMap/app/generated: *flux
        ConfigMap/app/patched: *flux
        ConfigMap/app/only-default: *flux
        ConfigMap/app/only-escaped: {/data/word: "${WORD}"}
        ConfigMap/app/named-flux: {/metadata/labels/flux: flux, /data/flux: key}
        Secret/app/coded: {/data: {word: Zmx1eA==, hidden: JHtXT1JEfQ==}}
        ClusterRole/reads-flux: {/rules/0/resourceNames: [flux]}
        Deployment/app/web:
          /spec/replicas: 0
          /spec/template/spec/enableServiceLinks: false
          /spec/template/spec/containers/0/image: example.invalid/web:flux
          /spec/template/spec/containers/0/args: [$(WORD), --word=flux]
        ConfigMap/app/forms:
          /data:
            names: flux lower longer short
            defaults: flux other other flux
            parts: lux fl fLux FLUX lux flu
            once: x${WORD}
            script: "echo flux\necho $WORD flux\n"
