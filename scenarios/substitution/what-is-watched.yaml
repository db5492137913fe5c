format: 2
title: A labelled Secret with keys, or an optional ConfigMap with variables, wakes its Kustomization when it appears, changes or goes, and a flag widens that
tags: [api, substitution, sops]
namespaces: [app]
steps:
  - commit:
      a.yaml:
        encrypted: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a, namespace: app, labels: {stage: "${STAGE:=none}"}}
          data: {password: plain-password}
  - patch: {object: Secret/flux-system/sops-age, merge: {stringData: {second.agekey: not a key}}}
  - kustomization:
      name: apps
      spec:
        decryption: {provider: sops, secretRef: {name: sops-age}}
        postBuild: {substitute: {UNUSED: value}, substituteFrom: [{kind: ConfigMap, name: absent, optional: true}, {kind: ConfigMap, name: vars, optional: true}, {kind: Secret, name: secret-vars, optional: true}]}
  - expect: {id: bad-key, kustomization: apps, reason: BuildFailed}
  - patch: {object: Secret/flux-system/sops-age, merge: {metadata: {labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {second.agekey: null}}}
  - until: {fields: {ConfigMap/app/a: {/metadata/labels/stage: none}}}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {STAGE: test}}
  - until: {fields: {ConfigMap/app/a: {/metadata/labels/stage: test}}}
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: secret-vars, namespace: flux-system, labels: {reconcile.fluxcd.io/watch: Enabled}}, stringData: {STAGE: hidden-stage}}
  - until: {fields: {ConfigMap/app/a: {/metadata/labels/stage: hidden-stage}}}
  - delete: Secret/flux-system/secret-vars
  - until: {fields: {ConfigMap/app/a: {/metadata/labels/stage: test}}}
  - delete: ConfigMap/flux-system/vars
  - until: {fields: {ConfigMap/app/a: {/metadata/labels/stage: none}}}

  - restart: {controller: kustomize, flags: ["--watch-configs-label-selector=owner!=helm"]}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {STAGE: live}}
  - until: {fields: {ConfigMap/app/a: {/metadata/labels/stage: live}}}
  - expect: {id: changed-in-place, kustomization: apps, reason: ReconciliationSucceeded, survives: [ConfigMap/app/a]}
