format: 2
title: A Secret that can no longer be decrypted is neither pruned nor overwritten
tags: [api, sops]
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}

  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: no-key, namespace: flux-system}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: no-key}}}}
  - expect: {id: wrong-key-reported, kustomization: apps, reason: BuildFailed, inventory: {is: [Secret/app/db]}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: absent}}}}
  - expect: {id: missing-key-reported, kustomization: apps, reason: BuildFailed, message: {has: [absent]}}
  - use: {file: _readable.yaml, with: {id: untouched}}
