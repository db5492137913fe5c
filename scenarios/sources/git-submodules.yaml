format: 2
title: A submodule is fetched only if asked for, and one that cannot be prunes nothing
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {.gitmodules: "[submodule \"lib\"]\npath = lib\nurl = ((git.url))-absent\n", apps/stale.yaml: null}
  - run:
      command:
        - sh
        - -ec
        - |
          git update-index --add --cacheinfo "160000,$(git rev-parse main),lib"
          git branch linked "$(git -c user.name=test -c user.email=test@example.invalid commit-tree -p main -m Link "$(git write-tree)")"
  - use:
      file: _refused.yaml
      with: {id: nothing-pruned, kind: GitRepository, cause: not found, spec: {ref: {branch: linked}, recurseSubmodules: true}}
  - source: {name: apps, spec: {ref: {branch: linked}}}
  - use: {file: ../_shared/pruned.yaml}
