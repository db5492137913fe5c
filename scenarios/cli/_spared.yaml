# A person changes the ConfigMap `name` so that Flux will spare it, and then it leaves git.
# The change is made to the live object: with `reconcile` or `ssa` set in git it would never be created.
format: 2
steps:
  - commit:
      apps/((name)).yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: ((name)), namespace: app}}
  - reconcile: apps
  - patch: {object: ConfigMap/app/((name)), merge: {metadata: ((metadata))}}
  - commit: {apps/((name)).yaml: null}
  - run:
      id: ((name))-skipped
      command: [flux, diff, kustomization, apps, --path, ./apps, --progress-bar=false]
      exit: 0
      output: {has: [ConfigMap/app/((name)) skipped], lacks: [deleted]}
  - reconcile: apps
  - expect:
      id: ((name))-spared
      kustomization: apps
      inventory: {lacks: [ConfigMap/app/((name))]}
      survives: [ConfigMap/app/((name))]
