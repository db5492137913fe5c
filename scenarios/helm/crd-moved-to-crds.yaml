format: 2
title: A CRD that moves from `templates/` to `crds/` keeps its objects
links: [https://github.com/helm/helm/issues/8163]
tags: [helm, crd]
needs: {helm: "*"}
known:
  - fails: [widget-survives]
    why: The CRD has left the manifest, so the upgrade deletes it.
defence: "Release the CRD with `helm.sh/resource-policy: keep` before you move it."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      web/templates/widgets.yaml: &crd |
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
  - helmRelease: {name: app/web, chart: web, spec: {install: {disableWait: true}, upgrade: {disableWait: true}}}
  - wait: {objects: [CustomResourceDefinition/widgets.example.com]}
  - apply: |
      {apiVersion: example.com/v1, kind: Widget, metadata: {name: mine, namespace: app}, size: 3}

  - commit: {web/templates/widgets.yaml: null, web/crds/widgets.yaml: *crd}
  - reconcile: app/web
  - expect: {id: upgraded, helmRelease: app/web, reason: UpgradeSucceeded}
  - expect: {id: widget-survives, survives: [Widget/app/mine]}
