format: 2
title: The `timeout` of an OCIRepository limits its pull
tags: [api, source]
known:
  - fails: [gives-up]
    why: The timeout covers the login and the check of signatures, and the pull is made without it.
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - commit: {apps/stale.yaml: null}
  - publish: {path: apps}
  - use:
      file: _refused.yaml
      with: {id: gives-up, kind: OCIRepository, cause: deadline, spec: {timeout: 0.001ms}}
  - expect: {id: pulls-anyway, describes: gives-up, source: apps, reason: Succeeded, gone: [ConfigMap/app/stale]}
