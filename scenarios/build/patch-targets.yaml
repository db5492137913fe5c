format: 2
title: A patch reaches the objects that its target selects, and no others
tags: [api, build]
namespaces: [app, other]
steps:
  - use:
      file: ../_shared/two-targets.yaml
      with: {annotations: "a: git, b: git, c: git, d: git, e: git, f: git, g: git"}
  - kustomization:
      name: apps
      spec:
        patches:
          - target: {group: autoscaling}
            patch: "- {op: replace, path: /metadata/annotations/a, value: patched}"
          - target: {version: v2}
            patch: "- {op: replace, path: /metadata/annotations/b, value: patched}"
          - target: {kind: HorizontalPodAutoscaler}
            patch: "- {op: replace, path: /metadata/annotations/c, value: patched}"
          - target: {name: pick.*}
            patch: "- {op: replace, path: /metadata/annotations/d, value: patched}"
          - target: {namespace: other}
            patch: "- {op: replace, path: /metadata/annotations/e, value: patched}"
          - target: {labelSelector: pick=me}
            patch: "- {op: replace, path: /metadata/annotations/f, value: patched}"
          - target: {annotationSelector: pick=me}
            patch: "- {op: replace, path: /metadata/annotations/g, value: patched}"
  - expect:
      id: patched
      cel: {object: HorizontalPodAutoscaler/other/picked, rule: "'abcdefg'.split('').all(key, self.metadata.annotations[key] == 'patched')"}
  - expect:
      id: left-alone
      cel: {object: ConfigMap/app/passed, rule: "'abcdefg'.split('').all(key, self.metadata.annotations[key] == 'git')"}
