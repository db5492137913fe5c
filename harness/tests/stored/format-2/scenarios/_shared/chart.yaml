# Commits the chart `web`, whose values say what it holds:
# the ConfigMaps in `maps`, the Secrets in `secrets`, and with `invalid` a Service that the API server refuses.
# Helm writes Secrets first and Services last. `keep` names the objects that the chart protects.
format: 2
steps:
  - commit:
      web/Chart.yaml: "{apiVersion: v2, name: web, version: 1.0.0}"
      web/values.yaml: "{maps: [settings], secrets: [], keep: [], edition: first, invalid: false}"
      web/templates/all.yaml: |
        {{- range $kind, $names := dict "ConfigMap" .Values.maps "Secret" .Values.secrets }}
        {{- range $names }}
        ---
        apiVersion: v1
        kind: {{ $kind }}
        metadata:
          name: {{ . }}
          {{- if has . $.Values.keep }}
          annotations: {helm.sh/resource-policy: keep}
          {{- end }}
        {{- if eq $kind "ConfigMap" }}
        data: {edition: {{ $.Values.edition | quote }} }
        {{- end }}
        {{- end }}
        {{- end }}
        {{- if .Values.invalid }}
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: without-ports}
        {{- end }}
