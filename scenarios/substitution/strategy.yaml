format: 2
title: "With no variables, defaults are filled in only under `substituteStrategy: Always`"
tags: [api, substitution]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {stage: "${STAGE:=test}"}}
      marked.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: escaped, namespace: app}, data: {stage: "$${STAGE}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: opted-out, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}, data: {stage: "${STAGE}"}}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: WithVariables}}}
  - expect: {id: as-written, cel: {object: ConfigMap/app/a, rule: "self.data.stage == '${STAGE:=test}'"}}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: Always}}}
  - expect: {id: filled-in, cel: {object: ConfigMap/app/a, rule: self.data.stage == 'test'}}
  - expect: {id: marks-count, fields: {ConfigMap/app/escaped: {/data/stage: "${STAGE}"}, ConfigMap/app/opted-out: {/data/stage: "${STAGE}"}}}

  - commit:
      b.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: app}, data: {region: "in-${REGION}"}}
  - reconcile: apps
  - expect: &strict {id: still-strict, kustomization: apps, reason: BuildFailed, message: {has: [REGION]}, gone: [ConfigMap/app/b]}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: Always, substitute: {STAGE: prod}}}}
  - expect: {<<: *strict, id: strict-with-variables}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: Always, substitute: {STAGE: prod, REGION: eu}}}}
  - expect: {id: variables-win, fields: {ConfigMap/app/a: {/data/stage: prod}, ConfigMap/app/b: {/data/region: in-eu}}}
  - kustomization: {name: apps, spec: {postBuild: {substituteStrategy: Always, substituteFrom: [{kind: Secret, name: absent, optional: true}]}}}
  - expect: {id: strict-without-its-holder, kustomization: apps, reason: BuildFailed, fields: {ConfigMap/app/b: {/data/region: in-eu}}}
  - restart: {controller: kustomize, featureGates: {StrictPostBuildSubstitutions: false}}
  - expect: {id: empty-unless-strict, fields: {ConfigMap/app/a: {/data/stage: test}, ConfigMap/app/b: {/data/region: in-}}}
