format: 2
title: Hooks, `crds/` and a created Namespace outlive the release, and are no orphans
links: [https://github.com/fluxcd/helm-controller/issues/1524]
tags: [helm, crd, hook, control]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      web/crds/widgets.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions:
            - name: v1
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}
      web/templates/hook.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: hook, annotations: {helm.sh/hook: post-install}}
  - helmRelease: {name: app/web, chart: web, spec: {targetNamespace: team, install: {createNamespace: true}}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded, inventory: {is: [ConfigMap/team/settings]}}

  - delete: HelmRelease/app/web
  - expect:
      id: uninstalled
      gone: [HelmRelease/app/web, ConfigMap/team/settings]
      survives: [Namespace/team, ConfigMap/team/hook, CustomResourceDefinition/widgets.example.com]
