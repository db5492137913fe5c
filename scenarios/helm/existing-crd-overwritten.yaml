format: 2
title: An install leaves a CRD alone that exists already
links: [https://github.com/fluxcd/helm-controller/issues/1588]
tags: [helm, crd]
needs: {helm: "*"}
known:
  - helm: ">=1.5.0"
    fails: [left-alone, no-overwrite]
    why: A server-side apply never answers that the CRD exists. Its narrower schema then hides stored fields.
defence: "Set `install.crds: Skip`."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - apply: |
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
  - apply: |
      {apiVersion: example.com/v1, kind: Widget, metadata: {name: mine, namespace: app}, size: 3}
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
              schema: {openAPIV3Schema: {type: object, properties: {}}}
  - helmRelease: {name: app/web, chart: web}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
  - expect:
      id: left-alone
      cel: {object: CustomResourceDefinition/widgets.example.com, rule: self.metadata.generation == 1}
