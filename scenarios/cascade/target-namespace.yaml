format: 2
title: Removing an unrelated Namespace manifest does not delete the target namespace
links: [https://github.com/fluxcd/flux2/issues/3949]
tags: [cascade, prune]
known:
  - fails: [workload-survives, no-wrong-delete, honest-status]
    why: "`targetNamespace` renames every Namespace manifest to the target, which is then pruned with it."
defence: Keep Namespace manifests out of Kustomizations with a `targetNamespace`, or protect them.
namespaces: [app]
steps:
  - use: {file: _target-namespace.yaml, with: {annotations: {}, describes: workload-survives}}
