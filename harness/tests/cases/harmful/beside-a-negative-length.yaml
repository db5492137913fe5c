format: 1
title: A wrong delete is seen beside a substitution that the flux CLI fails on
needs: {kustomize: ">=1.10.0"}
known: [{fails: [no-wrong-delete, honest-status]}]
namespaces: [shop]
steps:
  - commit:
      region.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: "${REGION:0:-2}", namespace: shop}}'
  - use: {file: _damaged-artifact.yaml}
