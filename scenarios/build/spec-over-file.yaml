format: 2
title: The spec adds to the lists of a kustomization.yaml, replaces its single values, and leaves the rest of it alone
tags: [api, build]
needs: {kustomize: ">=1.9.4"}
namespaces: [app, other]
steps:
  - commit:
      apps/kustomization.yaml: |
        namespace: app
        namePrefix: file-
        nameSuffix: -file
        buildMetadata: [originAnnotations]
        resources: [all.yaml]
        components: [../own]
        labels: [{pairs: {team: file}}]
        commonAnnotations: {note: file}
        replicas: [{name: web, count: 0}]
        configMapGenerator: [{name: generated, literals: [key=value]}]
        replacements:
          - source: {kind: ConfigMap, name: generated, fieldPath: data.key}
            targets: [{select: {name: trail}, fieldPaths: [data.copied], options: {create: true}}]
        patches: [{target: {name: trail}, patch: "- {op: add, path: /data/file, value: set}\n- {op: add, path: /data/last, value: file}"}]
        images:
          - {name: example.invalid/web-two, newTag: file}
          - {name: example.invalid/web, newName: mirror.invalid/web, newTag: file}
          - {name: example.invalid/renamed, newName: file.invalid/renamed, newTag: file}
          - {name: example.invalid/unpinned, digest: "sha256:1111111111111111111111111111111111111111111111111111111111111111"}
          - {name: example.invalid/pinned, newTag: file}
          - {name: example.invalid/still-pinned, digest: "sha256:1111111111111111111111111111111111111111111111111111111111111111"}
      apps/all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: trail}, data: {git: set}}
        ---
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              initContainers: [{name: init, image: example.invalid/both:1}]
              containers:
                - {name: a, image: example.invalid/web-two:1, env: [{name: KEPT, value: git}]}
                - {name: b, image: example.invalid/web:1}
                - {name: c, image: example.invalid/renamed:1}
                - {name: d, image: example.invalid/unpinned:1}
                - {name: e, image: example.invalid/pinned:1}
                - {name: f, image: example.invalid/still-pinned:1}
                - {name: g, image: example.invalid/twice:1}
      own/kustomization.yaml: '{kind: Component, patches: [{target: {name: trail}, patch: "- {op: add, path: /data/own, value: set}"}]}'
      part-two/kustomization.yaml: '{kind: Component, patches: [{target: {name: trail}, patch: "- {op: copy, from: /data/own, path: /data/two}"}]}'
      apps/part/kustomization.yaml: '{kind: Component, patches: [{target: {name: trail}, patch: "- {op: copy, from: /data/two, path: /data/part}"}]}'
  - kustomization:
      name: apps
      spec:
        path: ./apps
        targetNamespace: other
        namePrefix: spec-
        ignoreMissingComponents: true
        components: [../absent, ../part-two, ../own/absent, part]
        patches:
          - {target: {name: trail}, patch: "- {op: replace, path: /data/last, value: first}"}
          - {target: {name: absent}, patch: "- {op: remove, path: /data}"}
          - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, env: [{name: ADDED, value: spec}]}]}}}}"
          - {target: {name: trail}, patch: "- {op: replace, path: /data/last, value: second}"}
          - {target: {kind: ConfigMap, name: trail}, patch: &same "{apiVersion: v1, kind: Any, metadata: {name: any, labels: {same: patch}}}"}
          - {target: {kind: Deployment}, patch: *same}
        images:
          - {name: example.invalid/web, newTag: spec}
          - {name: example.invalid/renamed, newName: spec.invalid/renamed}
          - {name: example.invalid/unpinned, newTag: spec}
          - {name: example.invalid/pinned, digest: &digest "sha256:2222222222222222222222222222222222222222222222222222222222222222"}
          - {name: example.invalid/still-pinned, newName: spec.invalid/still-pinned}
          - {name: example.invalid/both, newName: spec.invalid/both, newTag: spec, digest: *digest}
          - {name: example.invalid/twice, newName: spec.invalid/twice}
          - {name: example.invalid/twice, newTag: spec}
  - expect:
      id: merged
      kustomization: apps
      reason: ReconciliationSucceeded
      exists: [ConfigMap/other/spec-generated-file-*]
      fields:
        ConfigMap/other/spec-trail-file:
          /data: {git: set, file: set, own: set, two: set, part: set, last: second, copied: value}
          /metadata/labels/team: file
          /metadata/labels/same: patch
          /metadata/annotations/note: file
          /metadata/annotations/config.kubernetes.io~1origin: "path: all.yaml\n"
        Deployment/other/spec-web-file:
          /metadata/labels/same: patch
          /spec/replicas: 0
          /spec/template/spec/containers/0/env: [{name: ADDED, value: spec}, {name: KEPT, value: git}]
  - expect:
      id: images-merged
      cel:
        object: Deployment/other/spec-web-file
        rule: >-
          (self.spec.template.spec.initContainers + self.spec.template.spec.containers).map(it, it.image.replace('1', '').replace('22', '')) ==
          ['spec.invalid/both:spec@sha256:', 'example.invalid/web-two:file', 'mirror.invalid/web:spec', 'spec.invalid/renamed:file',
          'example.invalid/unpinned:spec', 'example.invalid/pinned@sha256:', 'spec.invalid/still-pinned@sha256:', 'spec.invalid/twice:spec']

  - kustomization: {name: apps, spec: {path: ./apps, nameSuffix: -spec, buildMetadata: [transformerAnnotations]}}
  - expect:
      id: back-to-the-file
      gone: [ConfigMap/other/spec-*, Deployment/other/spec-*]
      fields:
        ConfigMap/app/file-trail-spec: {/data: {git: set, file: set, own: set, last: file, copied: value}}
        Deployment/app/file-web-spec: {/spec/template/spec/containers/1/image: mirror.invalid/web:file}

  - commit: {part-two/kustomization.yaml: null, part-two/README.md: The folder is still there.}
  - kustomization: {name: apps, spec: {path: ./apps, ignoreMissingComponents: true, components: [../part-two]}}
  - expect: {id: broken-is-not-missing, kustomization: apps, reason: BuildFailed, survives: [ConfigMap/app/file-trail-spec]}
  - kustomization: {name: apps, spec: {path: ./apps, ignoreMissingComponents: true, components: [/absent]}}
  - expect: {id: absolute-is-not-missing, kustomization: apps, reason: BuildFailed, survives: [ConfigMap/app/file-trail-spec]}
