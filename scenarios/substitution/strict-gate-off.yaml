format: 2
title: With strict substitution turned off, a variable that is not set is empty
tags: [api, substitution]
namespaces: [app]
steps:
  - restart: {controller: kustomize, featureGates: {StrictPostBuildSubstitutions: false}}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {stage: "stage-${STAGE}"}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {REGION: eu}}}}
  - expect: {id: empty, cel: {object: ConfigMap/app/a, rule: self.data.stage == 'stage-'}}
