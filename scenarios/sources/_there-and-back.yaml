# The source goes to this `tag`, at which `apps` has this `reason`, and back to v1. Nobody asks `apps` to reconcile.
format: 2
steps:
  - source: {name: app/shared, spec: {ref: {tag: ((tag))}}}
  - expect: {id: at-((tag)), kustomization: apps, reason: ((reason))}
  - source: {name: app/shared, spec: {ref: {tag: v1}}}
  - expect:
      id: back-from-((tag))
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/a]}
      fields: {ConfigMap/app/a: {/data/edition: first}}
