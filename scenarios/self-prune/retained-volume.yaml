format: 2
title: A volume with reclaimPolicy Retain keeps its files through the recovery
tags: [self-prune, data, defence]
known:
  - fails: [no-stuck-finalizer]
    why: Flux deletes its own rights while it finalizes the root Kustomization, and so can never release it.
steps:
  - use:
      file: _bootstrapped.yaml
      with:
        class: retain
        namespace-annotations: {}
        claim-annotations: {}
  - use: {file: _wrong-file.yaml}
  - use: {file: _recovery.yaml}
  - expect: {id: claim-deleted, gone: [PersistentVolumeClaim/app/data], intact: [PersistentVolumeClaim/app/data]}
  - run: {id: released, command: [kubectl, get, persistentvolumes], output: {has: [Released]}}
