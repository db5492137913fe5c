format: 1
steps:
  - commit:
      cluster/((team)).yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: ((team))}}
        ---
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: team, namespace: ((team))}
        spec:
          interval: ((interval))
          prune: true
          path: ./team
          targetNamespace: ((team))
          sourceRef: {kind: GitRepository, name: cluster, namespace: flux-system}
          postBuild: {substitute: {TEAM: ((team)), INTERVAL: ((interval))}}
