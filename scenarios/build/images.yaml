format: 2
title: An image override changes the name, the tag or the digest of the image that it names, and no other
tags: [api, build]
namespaces: [app]
steps:
  - commit:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          replicas: 0
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - {name: a, image: example.invalid/renamed:1, resources: {limits: {cpu: 0.5, memory: 1024Mi}}}
                - {name: b, image: example.invalid/retagged:1}
                - {name: c, image: example.invalid/pinned:1}
                - {name: d, image: example.invalid/other:1}
  - kustomization:
      name: apps
      spec:
        images:
          - {name: example.invalid/renamed, newName: mirror.invalid/renamed}
          - {name: example.invalid/retagged, newTag: "2"}
          - {name: example.invalid/pinned, digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
  - expect:
      id: overridden
      cel:
        object: Deployment/app/web
        rule: >-
          self.spec.template.spec.containers.map(it, it.image.split('0')[0]) ==
          ['mirror.invalid/renamed:1', 'example.invalid/retagged:2', 'example.invalid/pinned@sha256:', 'example.invalid/other:1']
