format: 2
title: Drift is undone at the next interval, with no commit and no request
tags: [api, drift]
retryDelay: 1h
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {by: git}}
  - kustomization: {name: apps, spec: {interval: 1s}}
  - patch: &drift {object: ConfigMap/app/a, merge: {data: {by: person}}}
  - until: &undone {cel: {object: ConfigMap/app/a, rule: self.data.by == 'git'}}

  # The interval returns after a failure, whose own retry is a day away.
  - kustomization: {name: apps, spec: {interval: 1s, path: ./missing}}
  - commit: {README.md: Another revision.}
  - kustomization: {name: apps, spec: {interval: 1s, wait: true}}
  - patch: *drift
  - until: *undone

  # Without a `retryInterval`, a failure is retried at the interval too.
  - patch: {object: Kustomization/flux-system/apps, merge: {spec: {retryInterval: null}}}
  - inject: {name: blip, api: {verb: apply, object: ConfigMap/app/a, times: 2, respond: 500}}
  - patch: *drift
  - until: *undone
  - expect: {id: undone-in-place, survives: [ConfigMap/app/a]}
