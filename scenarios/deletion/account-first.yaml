format: 2
title: A Kustomization that is deleted after its ServiceAccount leaves nothing behind
links: [https://github.com/fluxcd/flux2/issues/997]
tags: [deletion, rbac]
known:
  - fails: [all-deleted, no-orphan]
    why: With no account to act as, the finalizer is removed without a prune.
defence: Delete the Kustomization first, and its account once it has gone.
namespaces: [app]
steps:
  - use: {file: _tenant.yaml}
  - delete: ServiceAccount/flux-system/tenant
  - delete: Kustomization/flux-system/apps
  - expect: {id: finalized, gone: [Kustomization/flux-system/apps]}
  - expect: {id: all-deleted, gone: [ConfigMap/app/db]}
