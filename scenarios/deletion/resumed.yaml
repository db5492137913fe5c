format: 2
title: A Kustomization that is resumed and then deleted takes its objects with it
links: [https://github.com/fluxcd/flux2/issues/2624]
tags: [deletion, defence]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: true}}}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: false}}}
  - delete: Kustomization/flux-system/apps
  - expect: {id: all-deleted, gone: [ConfigMap/app/kept, ConfigMap/app/stale]}
