# A manifest takes a part of a variable with `expression`.
format: 2
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {part: "((expression))"}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {VAR: abcdef}}}}
  - expect: {id: attempted, cel: {object: Kustomization/flux-system/apps, rule: has(self.status.lastAttemptedRevision)}}
  - expect: {id: substituted, cel: {object: ConfigMap/app/a, rule: self.data.part == 'cde'}}
