# The ConfigMap goes whose values ask for a Secret that holds data.
format: 2
steps:
  - use: {file: ../_shared/chart.yaml}
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: app}, data: {values.yaml: "secrets: [db]"}}
  - helmRelease:
      name: app/web
      chart: web
      spec: {valuesFrom: [{kind: ConfigMap, name: values, optional: ((optional))}]}
  - plant: Secret/app/db

  - delete: ConfigMap/app/values
  - reconcile: app/web
  - expect: {id: result, describes: ((describes)), helmRelease: app/web, reason: ((reason))}
  - expect: {id: data-survives, survives: [Secret/app/db]}
