format: 1
title: Claims that cannot bind are not waited for
namespaces: [shop]
steps:
  - commit:
      claims.yaml: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: of-no-volume, namespace: shop}
        spec: {volumeName: restored, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: of-no-class, namespace: shop}
        spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - kustomization: {name: shop}
  - expect: {id: pending, cel: {object: PersistentVolumeClaim/shop/*, rule: self.status.phase == 'Pending'}}
