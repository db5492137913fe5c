# `apps` cannot read the source `apps` of this `kind`. It says so, and changes nothing.
format: 2
steps:
  - inject: {name: ((id))-outage, api: {verb: get, object: ((kind))/flux-system/apps, respond: 500}}
  - use:
      file: ../_shared/refused.yaml
      with:
        id: ((id))
        spec: {path: ./apps, sourceRef: {kind: ((kind)), name: apps}}
        reason: ArtifactFailed
        cause: flux-system/apps
