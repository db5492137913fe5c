format: 2
title: An age key works beside credentials for other services, and a malformed entry is named
tags: [api, sops]
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - patch:
      object: Secret/flux-system/sops-age
      merge:
        stringData:
          README: Not a key of any kind.
          sops.vault-token: unused-token
          sops.aws-kms: "{aws_access_key_id: unused-id, aws_secret_access_key: unused-key}"
          sops.azure-kv: "{tenantId: unused-tenant, clientId: unused-client, clientSecret: unused-secret}"
          sops.gcp-kms: '{"type": "authorized_user", "client_id": "unused-client", "refresh_token": "unused-token"}'
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}
  - use: {file: _bad-entry.yaml, with: {id: bad-age-key, entry: second.agekey}}
  - use: {file: _bad-entry.yaml, with: {id: bad-pgp-key, entry: identity.asc}}
  - use: {file: _bad-entry.yaml, with: {id: bad-aws-entry, entry: sops.aws-kms}}
  - use: {file: _bad-entry.yaml, with: {id: bad-azure-entry, entry: sops.azure-kv}}
  - use: {file: _bad-entry.yaml, with: {id: bad-gcp-entry, entry: sops.gcp-kms}}
  - inject: {name: outage, api: {verb: get, object: Secret/flux-system/sops-age, respond: 500}}
  - reconcile: apps
  - expect: {id: unreadable-key, kustomization: apps, reason: BuildFailed, message: {has: [sops-age]}}
  - use: {file: _readable.yaml, with: {id: untouched}}
