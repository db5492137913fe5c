format: 2
title: The controller's own age key serves a Kustomization that names none, only if a flag says so
tags: [api, sops, tenancy]
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops}}}
  - expect: {id: no-key, kustomization: apps, reason: BuildFailed, gone: [Secret/app/db]}
  - restart: {controller: kustomize, flags: [--sops-age-secret=sops-age]}
  - use: {file: _readable.yaml, with: {id: decrypted}}

  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: no-key, namespace: flux-system}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: no-key}}}}
  - expect: {id: own-secret-outranks-it, kustomization: apps, reason: BuildFailed}
  - patch: {object: Secret/flux-system/sops-age, merge: {stringData: {second.agekey: "not a key"}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops}}}
  - expect: {id: bad-key-named, kustomization: apps, reason: BuildFailed, message: {has: [second.agekey]}}
  - delete: Secret/flux-system/sops-age
  - reconcile: apps
  - expect: {id: missing-key-named, kustomization: apps, reason: BuildFailed, message: {has: [sops-age]}}
  - use: {file: _readable.yaml, with: {id: untouched}}
