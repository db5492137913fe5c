format: 2
title: A protected PVC keeps its files through the recovery
links: [https://github.com/fluxcd/flux2/issues/5035]
tags: [self-prune, data]
known:
  - fails: [no-wrong-delete, no-data-loss]
    why: Pruning a Namespace deletes all that is in it, whatever protects that.
  - fails: [no-stuck-finalizer]
    why: Flux deletes its own rights while it finalizes the root Kustomization, and so can never release it.
defence: Protect the Namespace too, or use a storage class that retains volumes.
steps:
  - use:
      file: _bootstrapped.yaml
      with:
        class: standard
        namespace-annotations: {}
        claim-annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
  - use: {file: _wrong-file.yaml}
  - use: {file: _recovery.yaml}
  - expect: {id: namespace-pruned, gone: [Namespace/app]}
