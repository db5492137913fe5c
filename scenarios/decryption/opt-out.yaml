format: 2
title: "A Secret with `decrypt: disabled` is applied as it is"
tags: [api, sops]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  # This is how `ENC[AE` begins in base64.
  - expect: {id: still-encrypted, cel: {object: Secret/app/db, rule: self.data.password.startsWith('RU5DW0FF')}}
