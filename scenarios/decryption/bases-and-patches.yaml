format: 2
title: Encrypted files are decrypted in bases, in components and as patches
tags: [api, sops]
namespaces: [app]
steps:
  - commit:
      middle/kustomization.yaml: "{resources: [../base]}"
      base/kustomization.yaml: |
        resources: [db.yaml]
        generatorOptions: {disableNameSuffixHash: true}
        secretGenerator: [{name: first, literals: [user=admin]}, {name: from-base, envs: [plain.env, base.env]}]
      base/plain.env: user=admin
      base/base.env: {encrypted: password=plain-password}
      base/db.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: db}}"
      part/kustomization.yaml: "{kind: Component, secretGenerator: [{name: from-component, envs: [part.env], options: {disableNameSuffixHash: true}}]}"
      part/part.env: {encrypted: password=plain-password}
      apps/kustomization.yaml: |
        namespace: app
        resources: [../middle]
        components: [../part]
        patches:
          - patch: "{apiVersion: v1, kind: Secret, metadata: {name: db, labels: {patched: inline}}}"
          - path: password.yaml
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
