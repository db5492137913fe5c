format: 2
title: "With no variables, defaults are filled in only under `substituteStrategy: Always`"
tags: [api, substitution]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {stage: "${STAGE:=test}"}}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: WithVariables}}}
  - expect: {id: as-written, cel: {object: ConfigMap/app/a, rule: "self.data.stage == '${STAGE:=test}'"}}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: Always}}}
  - expect: {id: filled-in, cel: {object: ConfigMap/app/a, rule: self.data.stage == 'test'}}
