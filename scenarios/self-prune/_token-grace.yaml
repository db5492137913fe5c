# The API server remembers a token for up to ten seconds after its account has gone. A finalizer pins that grace.
format: 2
steps:
  - patch:
      object: ServiceAccount/flux-system/kustomize-controller
      merge: {metadata: {finalizers: ((finalizers))}}
