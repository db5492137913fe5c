# The artifact of a harmless commit has this `damage`, and a digest that fits it.
format: 1
steps:
  - inject: {name: partial, partialArtifact: ((damage))}
  - commit: {README.md: Nothing that Flux applies has changed.}
  - reconcile: apps
  - expect: {id: accepted, source: apps, reason: Succeeded}
  - expect: {id: result, kustomization: apps, reason: ((reason))}
  - expect: {id: workload-survives, survives: [ConfigMap/app/kept, ConfigMap/app/stale]}
