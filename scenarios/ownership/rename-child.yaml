format: 2
title: Renaming a Kustomization does not recreate its objects
links: [https://github.com/fluxcd/flux2/issues/3316]
tags: [ownership, prune]
known:
  - fails: [workload-survives, no-wrong-delete]
    why: A rename is a delete and a create, and the old Kustomization takes its objects with it.
defence: "Set `deletionPolicy: Orphan` in a commit before the rename."
namespaces: [app]
steps:
  - use: {file: _rename.yaml, with: {policy: MirrorPrune}}
