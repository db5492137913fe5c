format: 2
title: A Secret's value does not leak through an apply error
links: [https://github.com/fluxcd/kustomize-controller/issues/1741]
tags: [substitution, secret]
known:
  - kustomize: "<1.9.6"
    fails: [not-in-status, not-in-events, not-in-log]
    why: The API server's refusal quotes the value, and is passed on as it is.
defence: Upgrade to v1.9.6, and substitute secrets only into fields that are not validated.
namespaces: [app]
steps:
  - use: {file: _secret.yaml, with: {labels: {token: "${TOKEN}"}, reason: ReconciliationFailed}}
