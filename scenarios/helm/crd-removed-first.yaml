format: 2
title: A HelmRelease can be deleted after the CRD of one of its objects
links: [https://github.com/helm/helm/issues/11287]
tags: [helm, crd, uninstall]
needs: {helm: "*"}
known:
  - fails: [uninstalled, no-stuck-finalizer]
    why: Helm cannot read a stored manifest that has an unknown kind, and so deletes nothing.
defence: Apply the CRD again until the release has gone.
namespaces: [app]
retryDelay: 1h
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
  - commit:
      web/templates/widget.yaml: |
        apiVersion: example.com/v1
        kind: Widget
        metadata: {name: mine}
  - helmRelease: {name: app/web, chart: web}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}

  - delete: CustomResourceDefinition/widgets.example.com
  - restart: {controller: helm}
  - delete: HelmRelease/app/web
  - expect: {id: uninstalled, gone: [HelmRelease/app/web, ConfigMap/app/settings]}
