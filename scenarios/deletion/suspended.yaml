format: 2
title: A Kustomization that is deleted while suspended leaves its objects in place
links: [https://github.com/fluxcd/flux2/issues/2624]
tags: [deletion]
defence: Resume it before you delete it, if its objects should go.
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {suspend: true}}}
  - delete: Kustomization/flux-system/apps
  - expect:
      id: everything-remains
      gone: [Kustomization/flux-system/apps]
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]
