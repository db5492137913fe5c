# A kustomization.yaml that forgets flux-system/ makes Flux prune itself.
format: 2
steps:
  # The prune races with the controller's own end. Here that comes after all Deployments, and before the Service.
  - inject: {name: grace-period, fires: optional, outliveDeployment: kustomize}
  - inject: {name: last-breath, fires: optional, api: {verb: delete, object: Service/*, action: hold}}
  - commit: {clusters/staging/kustomization.yaml: "resources: [apps.yaml]"}
  - reconcile: flux-system
  - lift: grace-period
  - lift: last-breath
  - use: {file: _unharmed.yaml}
  - expect:
      id: dies-mid-prune
      gone:
        - GitRepository/flux-system/flux-system
        - Deployment/flux-system/source-controller
        - Deployment/flux-system/kustomize-controller
      terminating: [Kustomization/flux-system/flux-system]
  - expect:
      id: nothing-lost-yet
      survives:
        - CustomResourceDefinition/kustomizations.kustomize.toolkit.fluxcd.io
        - ClusterRoleBinding/cluster-reconciler-flux-system
        - Kustomization/flux-system/apps
      intact: [PersistentVolumeClaim/app/data, Secret/flux-system/deploy-key]
