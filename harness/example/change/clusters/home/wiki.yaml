apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: docs
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/wiki
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
