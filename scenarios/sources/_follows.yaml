# The source `apps` of this `kind` gets this `ref`, and `apps` then applies the `edition` that it leads to.
format: 2
steps:
  - source: {name: apps, kind: ((kind)), spec: {ref: ((ref))}}
  - kustomization: {name: apps}
  - expect: {id: ((id)), cel: {object: ConfigMap/app/a, rule: self.data.edition == '((edition))'}}
