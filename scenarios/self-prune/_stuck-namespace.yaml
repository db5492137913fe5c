# The controller outlives its Deployment, and installing Flux again lets it finish what it began.
format: 2
steps:
  - use: {file: _token-grace.yaml, with: {finalizers: [example.com/grace]}}
  - inject: {name: kubelet-down, fires: optional, outliveDeployment: kustomize}
  - inject: {name: after-revoking, fires: optional, api: {verb: delete, object: ClusterRole/*, action: hold}}
  # The commit wakes `apps` too. Were it to lose its rights halfway, it would wait until the token has lapsed.
  - inject: {name: apps-finish, fires: optional, api: {verb: delete, object: GitRepository/*, action: hold}}
  - inject: {name: at-the-quota, fires: optional, api: {verb: delete, object: ResourceQuota/*, action: hold}}
  - commit: {clusters/staging/kustomization.yaml: "resources: [apps.yaml]"}
  - reconcile: flux-system
  - lift: apps-finish
  - use: {file: _unharmed.yaml}
  - use: {file: _weaker-binding-first.yaml}
  - lift: after-revoking
  - expect:
      id: locks-itself-out
      gone: [Deployment/flux-system/kustomize-controller, ClusterRoleBinding/cluster-reconciler-flux-system]
      intact: [PersistentVolumeClaim/app/data, Secret/flux-system/deploy-key]

  # Installing again gives the old process its rights back. It ends just before it can release the root.
  - inject: {name: first-request, api: {verb: get, object: Kustomization/flux-system/*, action: hold}}
  - inject: {name: apps-go-first, api: {verb: delete, object: ServiceAccount/*, action: hold}}
  - inject: {name: last-request, api: {verb: patch, object: Kustomization/flux-system/flux-system, action: hold}}
  - reinstall: {}
  - reconcile: flux-system
  - lift: first-request
  - lift: apps-go-first
  - lift: kubelet-down
  - lift: last-request
  - use: {file: _token-grace.yaml, with: {finalizers: []}}
  - expect:
      id: stuck
      gone: [Namespace/app, Secret/flux-system/deploy-key, CustomResourceDefinition/gitrepositories.source.toolkit.fluxcd.io]
      terminating: [Namespace/flux-system, CustomResourceDefinition/kustomizations.kustomize.toolkit.fluxcd.io]
      cel: {object: Kustomization/flux-system/flux-system, rule: "self.metadata.finalizers == ['finalizers.fluxcd.io']"}

  # The repair.
  - patch: {object: Kustomization/flux-system/flux-system, merge: {metadata: {finalizers: null}}}
  - commit: {clusters/staging/kustomization.yaml: null}
  - bootstrap: {path: clusters/staging}
  - expect: {id: flux-restored, kustomization: apps, reason: ReconciliationSucceeded, exists: [Namespace/app]}
  - expect: {id: secret-restored, exists: [Secret/flux-system/deploy-key]}
