format: 2
title: With WaitForTermination, a Kustomization stays until the last of several objects has gone
tags: [health, deletion, control]
namespaces: [app]
steps:
  - commit:
      maps.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: app}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: middle, namespace: app, finalizers: [example.com/slow]}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: third, namespace: app}}
  - kustomization: {name: apps, spec: {timeout: 1m, deletionPolicy: WaitForTermination}}
  - detach: apps
  - delete: Kustomization/flux-system/apps
  - expect:
      id: waits-for-the-middle-one
      gone: [ConfigMap/app/first, ConfigMap/app/third]
      terminating: [ConfigMap/app/middle, Kustomization/flux-system/apps]

  - patch: {object: ConfigMap/app/middle, merge: {metadata: {finalizers: null}}}
  - wait: {id: both-end, for: gone, objects: [ConfigMap/app/middle, Kustomization/flux-system/apps], timeout: 30s}
