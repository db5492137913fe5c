# The Secret with the key gets the malformed `entry`, which Flux names, and then loses it again.
format: 2
steps:
  - patch: {object: Secret/flux-system/sops-age, merge: {stringData: {((entry)): "{ not a key"}}}
  - reconcile: apps
  - expect: {id: ((id)), kustomization: apps, reason: BuildFailed, message: {has: [((entry))]}}
  - patch: {object: Secret/flux-system/sops-age, merge: {data: {((entry)): null}}}
