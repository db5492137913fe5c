format: 2
title: A Kustomization that names no ServiceAccount has the rights of the default one
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - restart: {controller: kustomize, flags: [--default-service-account=tenant]}
  - use: {file: _confined.yaml, with: {spec: {}}}
