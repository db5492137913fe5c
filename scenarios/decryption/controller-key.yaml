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
