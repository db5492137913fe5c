format: 2
title: Encrypted files are decrypted in bases, in components and as patches
tags: [api, sops]
namespaces: [app]
steps:
  - commit:
      base/kustomization.yaml: "{secretGenerator: [{name: from-base, envs: [base.env], options: {disableNameSuffixHash: true}}], resources: [db.yaml]}"
      base/base.env: {encrypted: password=plain-password}
      base/db.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: db}}"
      part/kustomization.yaml: "{kind: Component, secretGenerator: [{name: from-component, envs: [part.env], options: {disableNameSuffixHash: true}}]}"
      part/part.env: {encrypted: password=plain-password}
      apps/kustomization.yaml: |
        namespace: app
        resources: [../base]
        components: [../part]
        patches:
          - path: password.yaml
          - patch: "{apiVersion: v1, kind: Secret, metadata: {name: db, labels: {patched: inline}}}"
      apps/password.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db}
          stringData: {password: plain-password}
  - kustomization: {name: apps, spec: {path: ./apps, decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: patch-decrypted}}
  - expect:
      id: generators-decrypted
      fields:
        Secret/app/from-base: {/data/password: cGxhaW4tcGFzc3dvcmQ=}
        Secret/app/from-component: {/data/password: cGxhaW4tcGFzc3dvcmQ=}
