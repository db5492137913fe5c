format: 2
title: A tenant's variables, keys and dependencies come from its own namespace only
tags: [api, tenancy]
namespaces: [team]
steps:
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: private, namespace: flux-system}}
  - commit:
      team/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: team}}
      empty/README.md: Nothing.
  - kustomization: {name: base, spec: {path: ./empty}}
  - kustomization: {name: team/apps, spec: {path: ./team, postBuild: {substituteFrom: [{kind: Secret, name: private}]}}}
  - expect: {id: no-variables, kustomization: team/apps, reason: BuildFailed, message: {has: [private]}}
  - kustomization: {name: team/apps, spec: {path: ./team, decryption: {provider: sops, secretRef: {name: private}}}}
  - expect: {id: no-keys, kustomization: team/apps, reason: BuildFailed, message: {has: [private]}}
  - kustomization: {name: team/apps, spec: {path: ./team, dependsOn: [{name: base}]}}
  - expect: {id: no-dependency, kustomization: team/apps, reason: DependencyNotReady, gone: [ConfigMap/team/a]}
