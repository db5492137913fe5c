format: 2
title: A PVC that is protected along with its Namespace stays bound through the recovery
tags: [self-prune, data, defence]
known:
  - fails: [no-stuck-finalizer]
    why: Flux deletes its own rights while it finalizes the root Kustomization, and so can never release it.
steps:
  - use:
      file: _bootstrapped.yaml
      with:
        class: standard
        namespace-annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
        claim-annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
  - use: {file: _wrong-file.yaml}
  - use: {file: _recovery.yaml}
  - expect:
      id: still-bound
      survives: [Namespace/app, PersistentVolumeClaim/app/data]
      cel: {object: PersistentVolumeClaim/app/data, rule: self.status.phase == 'Bound'}
