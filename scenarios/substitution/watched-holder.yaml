format: 2
title: New variables are applied at once if their ConfigMap or Secret has the `watch` label
tags: [api, substitution]
namespaces: [app]
steps:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}
      data: {STAGE: test}
      ---
      apiVersion: v1
      kind: Secret
      metadata: {name: hidden, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {stage: "${STAGE}"}}
      b.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: b, namespace: app}, stringData: {token: "${TOKEN:=none}"}}
  - kustomization:
      name: apps
      spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: plain}, {kind: Secret, name: hidden}]}}
  - patch: {object: ConfigMap/flux-system/plain, merge: {data: {STAGE: live}}}
  - until: {cel: {object: ConfigMap/app/a, rule: self.data.stage == 'live'}}
  - patch: {object: Secret/flux-system/hidden, merge: {stringData: {TOKEN: rotated-token}}}
  - until: {cel: {object: Secret/app/b, rule: self.data.token == 'cm90YXRlZC10b2tlbg=='}}
  - expect: {id: changed-in-place, survives: [ConfigMap/app/a, Secret/app/b]}
