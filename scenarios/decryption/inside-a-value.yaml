format: 2
title: A value of a Secret that is a SOPS file itself is decrypted, and its other values are left alone
tags: [api, sops]
namespaces: [app]
steps:
  - commit: {outside/settings.yaml: {encrypted: "key: from-yaml\n"}}
  - run:
      command: [kubectl, create, secret, generic, db, --namespace=app, --from-file=outside/settings.yaml, --from-literal=password=plain-password, --dry-run=client, --output=yaml]
      commitOutput: apps/db.yaml
  - kustomization: {name: apps, spec: {path: ./apps, decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - expect: {id: decrypted, fields: {Secret/app/db: {/data/settings.yaml: a2V5OiBmcm9tLXlhbWwK}}}
  - use: {file: _readable.yaml, with: {id: other-value-kept}}

  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: no-key, namespace: flux-system}}
  - kustomization: {name: apps, spec: {path: ./apps, decryption: {provider: sops, secretRef: {name: no-key}}}}
  - expect:
      id: never-ciphertext
      kustomization: apps
      reason: BuildFailed
      fields: {Secret/app/db: {/data/settings.yaml: a2V5OiBmcm9tLXlhbWwK}}
