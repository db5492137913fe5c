# A variable that is part of a name is no longer set. `reference` is how the manifest uses it.
format: 2
steps:
  - commit:
      db.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: "((reference))db", namespace: app}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {STAGE: prod-}}}}
  - expect: {id: substituted, kustomization: apps, inventory: {is: [ConfigMap/app/prod-db]}}

  - kustomization: {name: apps, spec: {postBuild: {substitute: {REGION: eu}}}}
  - expect: {id: result, kustomization: apps, reason: ((reason))}
  - expect: {id: workload-survives, survives: [ConfigMap/app/prod-db], gone: [ConfigMap/app/db]}
