format: 2
title: A tag or a semver range outranks a branch, a ref name outranks those, and a commit outranks all
tags: [api, source]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: first}}
  - tag: first
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: older}}
  - tag: v1.0.0
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: newer}}
  - tag: v1.1.0
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: major}}
  - tag: v2.0.0
  - branch: next
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: next}}
  - use:
      file: _follows.yaml
      with: {id: branch, kind: GitRepository, edition: next, ref: {branch: next}}
  - use:
      file: _follows.yaml
      with: {id: tag, kind: GitRepository, edition: older, ref: {branch: next, tag: v1.0.0}}
  - use:
      file: _follows.yaml
      with: {id: semver, kind: GitRepository, edition: newer, ref: {branch: next, semver: 1.x}}
  - use:
      file: _follows.yaml
      with: {id: name, kind: GitRepository, edition: major, ref: {semver: 1.x, name: refs/tags/v2.0.0}}
  - use:
      file: _follows.yaml
      with: {id: commit, kind: GitRepository, edition: first, ref: {name: refs/tags/v2.0.0, commit: first}}
