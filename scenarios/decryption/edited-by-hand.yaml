format: 2
title: An encrypted Secret that was edited without SOPS is refused, and what was typed into it is not repeated
tags: [sops, secret]
known:
  - kustomize: "<1.10.0"
    fails: [wrong-type-refused, not-in-log]
    why: SOPS quotes the decrypted value that it cannot convert, and its error is passed on as it is.
defence: Upgrade to v1.10.0, and edit encrypted files only with SOPS.
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}

  - run: {command: [sed, "s/type:str/type:int/", db.yaml], commitOutput: db.yaml}
  - reconcile: apps
  - expect: {id: wrong-type-refused, kustomization: apps, reason: BuildFailed, message: {lacks: [plain-password]}}

  - run: {command: [sed, "s/password: ENC.*/password: typed-in-plain/", db.yaml], commitOutput: db.yaml}
  - reconcile: apps
  - expect: {id: plain-value-refused, kustomization: apps, reason: BuildFailed, message: {lacks: [typed-in-plain]}}

  - run: {command: [sed, "s/lastmodified: .*/lastmodified: never/", db.yaml], commitOutput: db.yaml}
  - reconcile: apps
  - expect: {id: broken-metadata-refused, kustomization: apps, reason: BuildFailed}
  - expect: {id: not-in-log, log: {lacks: [plain-password, typed-in-plain]}}
  - use: {file: _readable.yaml, with: {id: untouched}}
