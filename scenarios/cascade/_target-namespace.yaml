# With `targetNamespace`, a manifest for an unrelated Namespace with these `annotations` comes and goes.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - commit:
      db.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: db}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - commit:
      scratch.yaml: |
        {apiVersion: v1, kind: Namespace, metadata: {name: scratch, annotations: ((annotations))}}
  - reconcile: apps
  - expect:
      id: renamed-to-the-target
      describes: ((describes))
      kustomization: apps
      inventory: {is: [Namespace/app, ConfigMap/app/db]}
      gone: [Namespace/scratch]

  - commit: {scratch.yaml: null}
  - reconcile: apps
  - expect: {id: workload-survives, survives: [Namespace/app, ConfigMap/app/db]}
