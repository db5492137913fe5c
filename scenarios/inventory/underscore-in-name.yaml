format: 2
title: A Role with an underscore in its name does not stop pruning
links: [https://github.com/fluxcd/kustomize-controller/issues/491]
tags: [inventory, prune]
known:
  - kustomize: "<1.9.0"
    fails: [pruned, all-deleted, no-orphan]
    why: The underscore also separates the parts of an inventory id, so the inventory cannot be read back.
    through: [name-with-underscore]
defence: Upgrade to v1.9.0, or keep underscores out of RBAC names.
namespaces: [app]
steps:
  - use: {file: _role.yaml, with: {name: a_b}}
