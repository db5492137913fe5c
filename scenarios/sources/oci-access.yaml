format: 2
title: An OCIRepository that lacks its credentials, its proxy or its keys fetches nothing
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - commit: {apps/stale.yaml: null}
  - publish: {path: apps}
  - use:
      file: _refused.yaml
      with: {id: credentials, kind: OCIRepository, cause: absent-login, spec: {secretRef: {name: absent-login}}}
  - use:
      file: _refused.yaml
      with: {id: account, kind: OCIRepository, cause: absent-account, spec: {serviceAccountName: absent-account}}
  - use:
      file: _refused.yaml
      with: {id: certificate, kind: OCIRepository, cause: absent-ca, spec: {certSecretRef: {name: absent-ca}}}
  - use:
      file: _refused.yaml
      with: {id: proxy, kind: OCIRepository, cause: absent-proxy, spec: {proxySecretRef: {name: absent-proxy}}}
  - use:
      file: _refused.yaml
      with: {id: keys, kind: OCIRepository, cause: absent-keys, spec: {verify: {provider: notation, secretRef: {name: absent-keys}}}}
