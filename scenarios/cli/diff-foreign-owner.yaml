format: 2
title: flux diff does not call an object deleted that another Kustomization owns
links: [https://github.com/fluxcd/flux2/issues/6072]
tags: [cli, prune]
known:
  - flux: "<=2.9.6"
    fails: [name-skipped, namespace-skipped]
    why: The CLI calls every stale inventory entry deleted without reading it.
defence: Read `deleted` as "leaves the inventory", and look at the live object.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - use:
      file: _spared.yaml
      with: {name: name, metadata: {labels: {kustomize.toolkit.fluxcd.io/name: other}}}
  - use:
      file: _spared.yaml
      with: {name: namespace, metadata: {labels: {kustomize.toolkit.fluxcd.io/namespace: other}}}
