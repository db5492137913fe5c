format: 2
title: An encrypted file is decrypted before a Secret is generated from it, and never used as it is
tags: [api, sops]
namespaces: [app]
steps:
  - commit:
      kustomization.yaml: "{namespace: app, secretGenerator: [{name: db, envs: [db.env], options: {disableNameSuffixHash: true}}]}"
      db.env: {encrypted: password=plain-password}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: no-key, namespace: flux-system}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: no-key}}}}
  - expect: {id: wrong-key-reported, kustomization: apps, reason: BuildFailed}
  - use: {file: _readable.yaml, with: {id: untouched}}
