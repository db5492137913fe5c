# Flux manages itself and a child, `apps`, whose namespace has a volume. A person has added a Secret.
format: 2
steps:
  - commit:
      clusters/staging/apps.yaml: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: apps, namespace: flux-system}
        spec: {path: ./apps, prune: true, interval: 24h, sourceRef: {kind: GitRepository, name: flux-system}}
      apps/database.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: app, annotations: ((namespace-annotations))}}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: app, annotations: ((claim-annotations))}
        spec: {storageClassName: ((class)), accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  - bootstrap: {path: clusters/staging}
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: deploy-key, namespace: flux-system}}
  - plant: Secret/flux-system/deploy-key
  - expect:
      id: manages-itself
      kustomization: flux-system
      reason: ReconciliationSucceeded
      inventory: {has: [Deployment/flux-system/kustomize-controller, Kustomization/flux-system/apps]}
