format: 2
title: An age key works whatever identity is set for a cloud's key service or for Vault
tags: [api, sops, tenancy]
needs: {kustomize: ">=1.10.0"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, flags: [--default-decryption-service-account=absent, --sops-vault-configmap=absent]}
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, serviceAccountName: absent, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}
