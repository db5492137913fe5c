# What is broken in which release. A component that a row leaves out has its default version.
format: 1
rows:
  # v1.9.0 is where most of the known bugs were fixed.
  - kustomize: [{newestPatches: ">=1.7.0"}, v1.9.0]
  - source: [v1.10.1]
  - source: [v1.10.2]
    scenarios: [oci]
  - flux: [v2.8.3]
    scenarios: [cli]
  - kubernetes: [{newestPatches: "~1.33"}]
  - backend: [kind]
