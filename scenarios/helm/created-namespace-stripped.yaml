format: 2
title: "`createNamespace` leaves the labels of an existing Namespace alone"
links: [https://github.com/helm/helm/issues/31767]
tags: [helm, ownership]
needs: {helm: "*"}
known:
  - helm: ">=1.5.0"
    fails: [still-labelled]
    why: All releases share one field manager, so the bare apply of one removes the fields of another.
defence: Leave `createNamespace` off where another release has the Namespace.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      spaces/Chart.yaml: "{apiVersion: v2, name: spaces, version: 1.0.0}"
      spaces/templates/team.yaml: |
        apiVersion: v1
        kind: Namespace
        metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: restricted}}
  - helmRelease: {name: app/spaces, chart: spaces}
  - helmRelease: {name: app/web, chart: web, spec: {targetNamespace: team, install: {createNamespace: true}}}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
  - expect:
      id: still-labelled
      cel: {object: Namespace/team, rule: "'pod-security.kubernetes.io/enforce' in self.metadata.labels"}
