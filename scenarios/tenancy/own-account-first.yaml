format: 2
title: A Kustomization's own ServiceAccount outranks the default one
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - restart: {controller: kustomize, flags: [--default-service-account=nobody]}
  - use: {file: _confined.yaml, with: {spec: {serviceAccountName: tenant}}}
