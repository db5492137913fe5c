# The obvious repair: fix git and install Flux again. The controller then finalizes the root Kustomization.
format: 2
steps:
  - commit: {clusters/staging/kustomization.yaml: null}
  # Three races are pinned: the controller's token stays good until it has revoked its own rights, `apps` is
  # finalized before that, and the revocation is in force before its next delete.
  - use: {file: _token-grace.yaml, with: {finalizers: [example.com/grace]}}
  - inject: {name: at-the-quota, api: {verb: delete, object: ResourceQuota/*, action: hold}}
  - inject: {name: after-revoking, fires: optional, api: {verb: delete, object: ClusterRole/*, action: hold}}
  - reinstall: {}
  - use: {file: _weaker-binding-first.yaml}
  - lift: after-revoking
  - use: {file: _token-grace.yaml, with: {finalizers: []}}
  - expect:
      id: finalizes-the-root
      gone: [Kustomization/flux-system/apps, ClusterRoleBinding/cluster-reconciler-flux-system]
      intact: [Secret/flux-system/deploy-key]
