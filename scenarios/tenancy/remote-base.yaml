format: 2
title: With `--no-remote-bases`, as in every lab, a base in another repository is refused
tags: [api, tenancy]
namespaces: [app]
steps:
  - repository: base
  - commit:
      kustomization.yaml: "resources: [remote.yaml]"
      remote.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: remote, namespace: app}}
  - repository: default
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/kustomization.yaml: "resources: [kept.yaml, '((git.url.base))//?ref=main']"}
  - reconcile: apps
  - expect:
      id: refused
      kustomization: apps
      reason: BuildFailed
      gone: [ConfigMap/app/remote]
      survives: [ConfigMap/app/stale]
