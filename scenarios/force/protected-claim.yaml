format: 2
title: Force does not replace a protected PVC
links: [https://github.com/fluxcd/flux2/issues/4392]
tags: [force, data]
known:
  - fails: [claim-survives, no-wrong-delete, no-data-loss]
    why: "`prune: disabled` is not consulted when an object is replaced."
    through: [immutable, change, force|force-annotation, prune-disabled|person-protects]
defence: Leave `force` off, and annotate only the objects that may be replaced.
namespaces: [app]
steps:
  - use: {file: _claim.yaml, with: {force: true, reason: ReconciliationSucceeded, describes: claim-survives}}
