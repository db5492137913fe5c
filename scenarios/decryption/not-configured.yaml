format: 2
title: A Kustomization without `decryption` does not write ciphertext over a Secret
tags: [sops, data]
links: [https://github.com/fluxcd/flux2/issues/2831]
known:
  - fails: [still-readable]
    why: The guard looks for the `sops` field after the Secret has been normalized, which drops that field.
defence: Set `decryption` on every Kustomization whose path can reach an encrypted file.
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}
  - kustomization: {name: apps}
  - expect: {id: reports-ready, describes: still-readable, kustomization: apps, reason: ReconciliationSucceeded}
  - use: {file: _readable.yaml, with: {id: still-readable}}
