format: 2
title: An object that two Kustomizations declare survives when the last writer drops it
links: [https://github.com/fluxcd/kustomize-controller/issues/732]
tags: [ownership, prune]
known:
  - fails: [shared-survives, no-wrong-delete, honest-status]
    why: The owner labels name only the last writer.
defence: "Declare each object once, or set `prune: disabled` on shared ones."
namespaces: [app]
steps:
  - use: {file: _declared-twice.yaml, with: {dropper: last, keeper: first}}
