# In the end `stale` is pruned and `kept` is untouched.
format: 2
steps:
  - expect:
      id: pruned
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {is: [ConfigMap/app/kept]}
      gone: [ConfigMap/app/stale]
      survives: [ConfigMap/app/kept]
