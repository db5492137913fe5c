format: 2
title: A protected resource survives the prune of its CRD
links: [https://github.com/fluxcd/flux2/issues/5035]
tags: [cascade, prune]
known:
  - fails: [child-survives, no-wrong-delete]
    why: Protection is checked for each object alone, and deleting a CRD deletes all below it.
defence: Protect the CRD too.
namespaces: [app]
steps:
  - use: {file: _crd.yaml, with: {annotations: {}, describes: child-survives}}
