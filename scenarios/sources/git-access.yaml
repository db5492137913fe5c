format: 2
title: A GitRepository that lacks its credentials, its proxy or its time fetches nothing
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: _refused.yaml
      with: {id: credentials, kind: GitRepository, cause: absent-login, spec: {secretRef: {name: absent-login}}}
  - use:
      file: _refused.yaml
      with: {id: proxy, kind: GitRepository, cause: absent-proxy, spec: {proxySecretRef: {name: absent-proxy}}}
  - use:
      file: _refused.yaml
      with: {id: provider, kind: GitRepository, cause: github, spec: {provider: github}}
  - use:
      file: _refused.yaml
      with: {id: timeout, kind: GitRepository, cause: deadline, spec: {timeout: 0.001ms}}
