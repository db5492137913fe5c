format: 2
title: A controller that outlives its Deployment does not take the cluster with it
tags: [self-prune, data]
known:
  - fails: [secret-restored, no-data-loss]
    why: With its rights restored the controller prunes every app, its own namespace and its CRDs.
defence: Make sure that the old controller has stopped, and remove the finalizer from the root Kustomization, before installing again. Keep a copy of Secrets that are not in git.
steps:
  - use:
      file: _bootstrapped.yaml
      with: {class: standard, namespace-annotations: {}, claim-annotations: {}}
  - use: {file: _stuck-namespace.yaml}
