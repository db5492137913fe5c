format: 2
title: Removing the root's finalizer before installing again loses nothing
tags: [self-prune, data, defence]
steps:
  - use:
      file: _bootstrapped.yaml
      with: {class: standard, namespace-annotations: {}, claim-annotations: {}}
  - use: {file: _wrong-file.yaml}
  - patch: {object: Kustomization/flux-system/flux-system, merge: {metadata: {finalizers: null}}}
  - commit: {clusters/staging/kustomization.yaml: null}
  - bootstrap: {path: clusters/staging}
  - expect:
      id: restored
      kustomization: flux-system
      reason: ReconciliationSucceeded
      survives: [Kustomization/flux-system/apps, PersistentVolumeClaim/app/data]
