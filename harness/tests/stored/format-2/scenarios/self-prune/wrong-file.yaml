format: 2
title: One wrong file does not make Flux prune itself
tags: [self-prune]
known:
  - fails: [flux-survives]
    why: Flux's own manifests are pruned like any others.
defence: List `flux-system` in any kustomization.yaml at the bootstrap path, and have CI check that it renders.
steps:
  - use:
      file: _bootstrapped.yaml
      with: {class: standard, namespace-annotations: {}, claim-annotations: {}}
  - use: {file: _wrong-file.yaml}
  - expect: {id: flux-survives, survives: [Deployment/flux-system/kustomize-controller]}
