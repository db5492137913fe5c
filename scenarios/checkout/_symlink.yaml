# The source follows `ref`, a release. Then the default branch gains a symlink to one of its files.
format: 2
steps:
  - commit:
      apps/kept.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: app}}
      apps/x.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: app}}
  - tag: v1.0.0
  - source: {name: apps, spec: {ref: ((ref))}}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - expect: {id: synced, kustomization: apps, inventory: {is: [ConfigMap/app/kept, ConfigMap/app/x]}}

  - commit: {README.md: The next release changes nothing that Flux applies.}
  - tag: v1.0.1
  - commit: {apps/link: {symlink: x.yaml}}
