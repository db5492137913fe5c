format: 2
title: A Secret's value does not leak through a successful apply
links: [https://github.com/fluxcd/kustomize-controller/issues/1741]
tags: [substitution, secret, control]
namespaces: [app]
steps:
  - use: {file: _secret.yaml, with: {labels: {}, reason: ReconciliationSucceeded}}
