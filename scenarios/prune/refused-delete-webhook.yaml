format: 2
title: An object whose delete a webhook refuses stays in the inventory and is pruned later
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, admission]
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
        fault: denyDelete
        with: {objects: [ConfigMap/app/stale], via: webhook}
        cause: admission webhook
