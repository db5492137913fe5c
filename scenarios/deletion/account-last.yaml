format: 2
title: A Kustomization that is deleted before its ServiceAccount leaves nothing behind
links: [https://github.com/fluxcd/flux2/issues/997]
tags: [deletion, rbac, defence]
namespaces: [app]
steps:
  - use: {file: _tenant.yaml}
  - delete: Kustomization/flux-system/apps
  - delete: ServiceAccount/flux-system/tenant
  - expect: {id: finalized, gone: [Kustomization/flux-system/apps]}
  - expect: {id: all-deleted, gone: [ConfigMap/app/db]}
