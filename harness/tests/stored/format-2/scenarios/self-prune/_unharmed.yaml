# A Flux that has refused to prune itself leaves nothing to play out.
format: 2
steps:
  - stopIf:
      survives:
        - Deployment/flux-system/*
        - GitRepository/flux-system/flux-system
        - Kustomization/flux-system/*
        - ClusterRoleBinding/cluster-reconciler-flux-system
      intact: [PersistentVolumeClaim/app/data, Secret/flux-system/deploy-key]
