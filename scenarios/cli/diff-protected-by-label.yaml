format: 2
title: flux diff does not call an object deleted that a label protects
links: [https://github.com/fluxcd/flux2/issues/6072]
tags: [cli, prune]
known:
  - flux: "<=2.9.6"
    fails: [prune-skipped, reconcile-skipped]
    why: The CLI calls every stale inventory entry deleted without reading it.
defence: Read `deleted` as "leaves the inventory", and look at the live object.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - use:
      file: _spared.yaml
      with: {name: prune, metadata: {labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
  - use:
      file: _spared.yaml
      with: {name: reconcile, metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}}
