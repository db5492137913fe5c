# The source `apps` of this `kind` gets this `spec`. Its fetch fails, names this `cause`, and nothing is pruned.
format: 2
steps:
  - source: {name: apps, kind: ((kind)), spec: ((spec))}
  - expect:
      id: ((id))
      source: apps
      message: {has: ['((cause))']}
      cel: {object: ((kind))/flux-system/apps, rule: "self.status.conditions.exists(it, it.type == 'Ready' && it.status == 'False')"}
      survives: [ConfigMap/app/kept, ConfigMap/app/stale]
