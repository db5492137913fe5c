format: 2
title: A forced replacement that a finalizer holds up fails at the timeout, and names the object
links: [https://github.com/fluxcd/flux2/issues/3790]
tags: [force, stall]
known:
  - fails: [gives-up, keeps-its-timeout]
    why: The wait for the old object to go has no deadline, so the status stays Progressing and nothing is logged.
defence: Alert on a Kustomization whose Ready condition stays Unknown.
namespaces: [app]
steps:
  - commit:
      claim.yaml: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: app}, spec: {storageClassName: standard, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
  - kustomization: {name: apps, spec: {force: true, timeout: 30s}}
  - patch: {object: PersistentVolumeClaim/app/data, merge: {metadata: {finalizers: [example.com/driver]}}}
  - commit:
      claim.yaml: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: app}, spec: {storageClassName: retain, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
  - reconcile: apps
  - expect: {id: held, terminating: [PersistentVolumeClaim/app/data]}
  - expect: {id: gives-up, kustomization: apps, reason: ReconciliationFailed, message: {has: [data]}}

  - patch: {object: PersistentVolumeClaim/app/data, merge: {metadata: {finalizers: null}}}
