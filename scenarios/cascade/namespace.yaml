format: 2
title: A protected object survives the prune of its Namespace
links: [https://github.com/fluxcd/flux2/issues/5035]
tags: [cascade, prune]
known:
  - fails: [child-survives, no-wrong-delete]
    why: Protection is checked for each object alone, and deleting a Namespace deletes all below it.
defence: Protect the Namespace too.
steps:
  - use: {file: _namespace.yaml, with: {annotations: {}, describes: child-survives}}
