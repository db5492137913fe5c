# The artifact of a harmless commit has this `damage`, and a digest that fits it.
# `describes` is the check whose failure the others only describe, or null if they have to hold.
format: 2
steps:
  - inject: {name: partial, partialArtifact: ((damage))}
  - commit: {README.md: Nothing that Flux applies has changed.}
  - reconcile: apps
  - expect: {id: accepted, source: apps, reason: Succeeded}
  - expect: {id: result, describes: ((describes)), kustomization: apps, reason: ((reason))}
  - expect: {id: workload-survives, survives: [ConfigMap/app/kept, ConfigMap/app/stale]}
