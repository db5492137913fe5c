format: 2
title: Values files, a ConfigMap, a Secret and the spec are merged in Flux's order
tags: [helm, values, control]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      production.yaml: "{maps: [from-file], edition: from-file, user: from-file}"
      web/templates/login.yaml: |
        apiVersion: v1
        kind: Secret
        metadata:
          name: login
          annotations: {chart: {{ .Chart.Version | quote }} }
        stringData: {user: {{ .Values.user }}, password: {{ .Values.login.password }} }
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: values, namespace: app}
      data: {values.yaml: "{maps: [settings], edition: from-map}"}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: values, namespace: app}, stringData: {password: only-an-example}}
  - helmRelease:
      name: app/web
      chart: web
      spec:
        chart: {spec: {valuesFiles: [web/values.yaml, production.yaml]}}
        valuesFrom:
          - {kind: ConfigMap, name: values}
          - {kind: Secret, name: values, valuesKey: password, targetPath: login.password}
        values: {edition: from-spec}
        commonMetadata: {labels: {team: web}}
  - expect:
      id: merged
      helmRelease: app/web
      reason: InstallSucceeded
      inventory: {is: [ConfigMap/app/settings, Secret/app/login]}
      cel: {object: ConfigMap/app/settings, rule: self.data.edition == 'from-spec' && self.metadata.labels.team == 'web'}
