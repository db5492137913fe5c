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
      # One that failed before it came to prune has not refused anything.
      cel:
        object: Kustomization/flux-system/*
        rule: "!self.status.conditions.exists(c, c.reason in ['ArtifactFailed', 'BuildFailed'])"
