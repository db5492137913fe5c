format: 2
title: A published chart is installed and upgraded from a Helm repository and from a registry
tags: [helm, source, oci, control]
needs: {helm: "*"}
namespaces: [app, oci]
steps:
  - use: {file: ../_shared/chart.yaml}
  - publish: {chart: web}
  - source: {name: app/web, kind: HelmRepository}
  - helmRelease: {name: app/web, chart: web}
  - source:
      name: oci/web
      kind: OCIRepository
      spec:
        url: oci://((registry.address))/charts/web
        ref: {semver: 1.x}
        layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}
  - helmRelease: {name: oci/web, spec: {chartRef: {kind: OCIRepository, name: web}}}

  - commit:
      web/Chart.yaml: "{apiVersion: v2, name: web, version: 1.1.0}"
      web/values.yaml: "{maps: [new], secrets: [], keep: [], edition: second}"
      web/.helmignore: "*.bak"
      web/templates/all.yaml.bak: "{apiVersion: v1, kind: ConfigMap, metadata: {name: left-out}}"
  - publish: {chart: web}
  - reconcile: app/web
  - reconcile: oci/web
  - expect: {id: from-the-repository, helmRelease: app/web, reason: UpgradeSucceeded, inventory: {is: [ConfigMap/app/new]}}
  - expect: {id: from-the-registry, helmRelease: oci/web, reason: UpgradeSucceeded, inventory: {is: [ConfigMap/oci/new]}}
