format: 2
title: An unset variable with a default keeps the name
links: [https://github.com/fluxcd/kustomize-controller/issues/1671]
tags: [substitution, defence]
namespaces: [app]
steps:
  - use: {file: _unset.yaml, with: {reference: "${STAGE:=prod-}", reason: ReconciliationSucceeded}}
