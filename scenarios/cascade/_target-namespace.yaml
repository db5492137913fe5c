# With `targetNamespace`, a manifest for an unrelated Namespace with these `annotations` comes and goes.
format: 1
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
      kustomization: apps
      inventory: {is: [Namespace/app, ConfigMap/app/db]}
      gone: [Namespace/scratch]

  - commit: {scratch.yaml: null}
  - reconcile: apps
  - expect: {id: workload-survives, survives: [Namespace/app, ConfigMap/app/db]}
