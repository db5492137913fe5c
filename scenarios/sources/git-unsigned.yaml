format: 2
title: A commit or a tag that has to be signed and is not prunes nothing
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: flux-system}}
  - use:
      file: _refused.yaml
      with: {id: keys-missing, kind: GitRepository, cause: absent-keys, spec: {verify: {secretRef: {name: absent-keys}}}}
  - use:
      file: _refused.yaml
      with: {id: commit-unsigned, kind: GitRepository, cause: signature, spec: {verify: {mode: HEAD, secretRef: {name: keys}}}}
  - use:
      file: _refused.yaml
      with: {id: no-tag, kind: GitRepository, cause: tag reference, spec: {verify: {mode: Tag, secretRef: {name: keys}}}}
