format: 2
title: A semver range outranks a tag, and its filter narrows it
tags: [api, source]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: stable}}
  - publish: {tag: 1.0.0}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: newer}}
  - publish: {tag: 1.1.0}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: candidate}}
  - publish: {tag: 1.0.1-rc.1}
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: latest}}
  - publish: {}
  - use:
      file: _follows.yaml
      with: {id: tag, kind: OCIRepository, edition: stable, ref: {tag: 1.0.0}}
  - use:
      file: _follows.yaml
      with: {id: semver, kind: OCIRepository, edition: newer, ref: {tag: 1.0.0, semver: 1.x}}
  - use:
      file: _follows.yaml
      with: {id: filter, kind: OCIRepository, edition: candidate, ref: {semver: ">=1.0.0-0", semverFilter: -rc}}
