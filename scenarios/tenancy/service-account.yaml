format: 2
title: A Kustomization has the rights of its ServiceAccount, and no more
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - use: {file: _confined.yaml, with: {spec: {serviceAccountName: tenant}}}
