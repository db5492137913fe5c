# The obvious repair: fix git and install Flux again. The controller then finalizes the root Kustomization.
format: 1
steps:
  - commit: {clusters/staging/kustomization.yaml: null}
  # Two races are pinned: `apps` is finalized before the controller revokes its own rights,
  # and the revocation is in force before its next delete.
  - inject: {name: before-revoking, api: {verb: delete, object: ClusterRoleBinding/*, action: hold}}
  - inject: {name: after-revoking, fires: optional, api: {verb: delete, object: ClusterRole/*, action: hold}}
  - reinstall: {}
  - lift: before-revoking
  - lift: after-revoking
  - expect:
      id: finalizes-the-root
      gone: [Kustomization/flux-system/apps, ClusterRoleBinding/cluster-reconciler-flux-system]
      intact: [Secret/flux-system/deploy-key]
