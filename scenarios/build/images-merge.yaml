format: 2
title: An image override keeps what the kustomization.yaml says of the same image
links: [https://github.com/fluxcd/flux2/issues/5787]
tags: [api, build]
known:
  - kustomize: "<1.9.4"
    fails: [both-apply, in-sync]
    why: An entry of `spec.images` replaces the whole entry of that name, so the pod pulls from the wrong registry.
    through: [own-image, image-tag|image-digest]
defence: Upgrade to v1.9.4, or repeat each field in `spec.images`.
namespaces: [app]
steps:
  - commit:
      kustomization.yaml: |
        resources: [web.yaml]
        images: [{name: example.invalid/web, newName: mirror.invalid/web}]
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          replicas: 0
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: web, image: example.invalid/web:1}]}
  - kustomization: {name: apps, spec: {images: [{name: example.invalid/web, newTag: "2"}]}}
  - expect:
      id: both-apply
      fields: {Deployment/app/web: {/spec/template/spec/containers/0/image: mirror.invalid/web:2}}
