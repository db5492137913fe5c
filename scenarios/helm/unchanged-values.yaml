format: 2
title: Values with maps in nested lists, and `---` in a text, give one revision
links: [https://github.com/fluxcd/helm-controller/issues/1265, https://github.com/fluxcd/helm-controller/issues/1442]
tags: [helm, control]
needs: {helm: ">=1.4.0"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      web/templates/text.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: text}
        data:
          documents: |
            a: 1
            ---
            b: 2
  - helmRelease: {name: app/web, chart: web, spec: {values: {rules: [[{a: 1, b: 2, c: 3, d: 4, e: 5}]]}}}
  - reconcile: app/web
  - reconcile: app/web
  - expect: {id: one-revision, helmRelease: app/web, reason: InstallSucceeded, history: [deployed]}
