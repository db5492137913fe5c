# `apps` gets this `spec`. Its reconcile fails for this `reason`, names this `cause`, and changes nothing.
format: 2
steps:
  - kustomization: {name: apps, spec: ((spec))}
  - expect:
      id: ((id))
      kustomization: apps
      reason: ((reason))
      message: {has: [((cause))]}
      inventory: {is: [ConfigMap/app/kept, ConfigMap/app/stale]}
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]
