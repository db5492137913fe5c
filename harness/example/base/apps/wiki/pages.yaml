apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pages
  namespace: wiki
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
