format: 2
title: An encrypted file is decrypted before a Secret is generated from it
tags: [api, sops]
namespaces: [app]
steps:
  - commit:
      kustomization.yaml: "{namespace: app, secretGenerator: [{name: db, envs: [db.env], options: {disableNameSuffixHash: true}}]}"
      db.env: {encrypted: password=plain-password}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}
