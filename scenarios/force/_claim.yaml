# A protected claim that holds data gets another access mode, which is immutable.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - commit:
      claim.yaml: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
        spec: {accessModes: ["${MODE}"], resources: {requests: {storage: 1Mi}}}
  - kustomization: {name: apps, spec: {force: ((force)), postBuild: {substitute: {MODE: ReadWriteOnce}}}}
  - plant: PersistentVolumeClaim/app/data

  - kustomization: {name: apps, spec: {force: ((force)), postBuild: {substitute: {MODE: ReadWriteOncePod}}}}
  - expect: {id: result, describes: ((describes)), kustomization: apps, reason: ((reason))}
  - expect: {id: claim-exists, exists: [PersistentVolumeClaim/app/data]}
  - expect: {id: claim-survives, survives: [PersistentVolumeClaim/app/data]}
