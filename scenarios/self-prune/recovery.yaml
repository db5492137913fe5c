format: 2
title: Installing Flux again after it pruned itself loses no data
tags: [self-prune, data]
known:
  - fails: [apps-survive, no-data-loss]
    why: The root Kustomization is still terminating, so the new controller deletes all that it tracked.
  - fails: [no-stuck-finalizer]
    why: Flux deletes its own rights while it finalizes the root Kustomization, and so can never release it.
defence: Before installing again, remove the finalizer from the root Kustomization.
steps:
  - use:
      file: _bootstrapped.yaml
      with: {class: standard, namespace-annotations: {}, claim-annotations: {}}
  - use: {file: _wrong-file.yaml}
  - use: {file: _recovery.yaml}
  - expect: {id: apps-survive, survives: [Namespace/app, PersistentVolumeClaim/app/data]}
