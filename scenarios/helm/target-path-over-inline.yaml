format: 2
title: A value with a `targetPath` wins over an inline one, as documented
tags: [helm, values]
needs: {helm: "*"}
known:
  - fails: [reference-wins, in-sync]
    why: The inline values are merged once more at the end.
defence: Leave the key out of `values`.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: release, namespace: app}, data: {edition: referenced}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {values: {edition: inline}, valuesFrom: [{kind: ConfigMap, name: release, valuesKey: edition, targetPath: edition}]}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
  - expect: {id: reference-wins, cel: {object: ConfigMap/app/settings, rule: self.data.edition == 'referenced'}}
