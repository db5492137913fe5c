# A CI job renders src/ and publishes what it prints. Its second run has a checkout that lacks a file.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - commit:
      src/kustomization.yaml: "resources: [a.yaml, b.yaml]"
      src/a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
      src/b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}, data: {stage: "${STAGE}"}}
  - run:
      command: &pipeline [bash, ((option)), pipefail, -c, kustomize build src | flux envsubst]
      env: {STAGE: staging}
      ((delivery)): rendered/all.yaml
  - source: {name: apps, kind: ((source))}
  - kustomization: {name: apps, spec: {path: ./rendered}}
  - expect: {id: delivered, cel: {object: ConfigMap/app/b, rule: self.data.stage == 'staging'}}

  - inject: {name: bad-clone, partialCheckout: {omit: [src/b.yaml]}}
  - run:
      id: build-breaks
      describes: ((describes))
      command: *pipeline
      env: {STAGE: staging}
      ((delivery)): rendered/all.yaml
      exit: ((exit))
      output: {has: [b.yaml, no such file], lacks: ["kind: ConfigMap"]}
  - reconcile: apps
  - expect: {id: ready, describes: ((describes)), kustomization: apps, reason: ReconciliationSucceeded}
  - expect: {id: workload-survives, survives: [ConfigMap/app/a, ConfigMap/app/b]}
