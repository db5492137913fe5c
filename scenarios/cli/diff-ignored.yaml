format: 2
title: flux diff does not call an object deleted that Flux is told to ignore
links: [https://github.com/fluxcd/flux2/issues/6072]
tags: [cli, prune]
# An older controller does delete it, as inventory/ignored shows.
needs: {kustomize: ">=1.8.5"}
known:
  - flux: "<=2.9.6"
    fails: [labelled-skipped, annotated-skipped]
    why: The CLI calls every stale inventory entry deleted without reading it.
defence: Read `deleted` as "leaves the inventory", and look at the live object.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - use:
      file: _spared.yaml
      with: {name: labelled, metadata: {labels: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}}
  - use:
      file: _spared.yaml
      with: {name: annotated, metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}}
