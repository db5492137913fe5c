format: 2
title: Flux reads variables and keys as itself, and judges health as the tenant, with the tenant's expressions
tags: [api, tenancy, health, sops]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - kustomization: {name: crds, spec: {path: ./crds}}
  - run:
      command: [sh, -c, "kubectl get secret sops-age --namespace=flux-system --output=yaml | sed 's/namespace: flux-system/namespace: team/' | kubectl create --filename=-"]
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: team}, data: {STAGE: live}}
  - commit:
      apps/widget.yaml: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: app}, spec: {broken: true}}"
      apps/settings.yaml:
        encrypted: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings, namespace: app}
          data: {stage: "is-${STAGE}"}
  - kustomization:
      name: team/apps
      spec:
        path: ./apps
        serviceAccountName: tenant
        decryption: {provider: sops, secretRef: {name: sops-age}}
        postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}
        wait: true
        timeout: 30s
        healthCheckExprs: [{apiVersion: example.com/v1, kind: Widget, failed: spec.broken, current: "true"}]
  - expect:
      id: judged-by-the-expression
      kustomization: team/apps
      reason: HealthCheckFailed
      message: {has: [Widget/app/w]}
      fields: {ConfigMap/app/settings: {/data/stage: is-live}}
