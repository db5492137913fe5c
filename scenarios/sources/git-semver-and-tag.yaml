format: 2
title: A semver range outranks a tag, as the documentation of a GitRepository says
tags: [api, source]
known:
  - fails: [semver-wins]
    why: The clone looks at `ref.tag` before `ref.semver`.
defence: Remove `ref.tag` when you add `ref.semver`.
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: older}}
  - tag: v1.0.0
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: newer}}
  - tag: v1.1.0
  - use:
      file: _follows.yaml
      with: {id: semver-wins, kind: GitRepository, edition: newer, ref: {tag: v1.0.0, semver: 1.x}}
  - expect: {id: tag-wins, describes: semver-wins, cel: {object: ConfigMap/app/a, rule: self.data.edition == 'older'}}
