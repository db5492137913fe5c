format: 2
title: A ref that the repository does not have prunes nothing
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - use:
      file: _refused.yaml
      with: {id: branch, kind: GitRepository, cause: absent, spec: {ref: {branch: absent}}}
  - use:
      file: _refused.yaml
      with: {id: tag, kind: GitRepository, cause: absent, spec: {ref: {branch: main, tag: absent}}}
  - use:
      file: _refused.yaml
      with: {id: semver, kind: GitRepository, cause: 9.x, spec: {ref: {branch: main, semver: 9.x}}}
  - use:
      file: _refused.yaml
      with: {id: name, kind: GitRepository, cause: absent, spec: {ref: {branch: main, name: refs/tags/absent}}}
