format: 2
title: A stale object that RBAC forbids to read stays in the inventory and is pruned later
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, rbac]
known:
  - kustomize: "<1.9.0"
    fails: [still-tracked, pruned, no-orphan]
    why: The inventory advances before the prune succeeds.
defence: Upgrade to v1.9.0. Until then, treat every PruneFailed as a list of objects to delete by hand.
namespaces: [app]
steps:
  - use:
      file: _failed-prune.yaml
      with:
        fault: revoke
        with: {verb: get, kind: ConfigMap}
        cause: cannot get resource
