format: 2
title: Without force, an immutable change to a PVC only fails the reconcile
links: [https://github.com/fluxcd/flux2/issues/4392]
tags: [force, data, defence]
namespaces: [app]
steps:
  - use: {file: _claim.yaml, with: {force: false, reason: ReconciliationFailed, describes: null}}
