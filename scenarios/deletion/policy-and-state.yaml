format: 2
title: The deletion policy decides what goes with a Kustomization, however its last reconcile ended
tags: [api, deletion]
retryDelay: 1h
namespaces: [app]
steps:
  - commit:
      map.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: map, namespace: app}}"
  - kustomization: {name: mirror-off, spec: {namePrefix: kept-mirror-, deletionPolicy: MirrorPrune, prune: false}}
  - kustomization: {name: orphan-off, spec: {namePrefix: kept-orphan-, deletionPolicy: Orphan, prune: false}}
  - kustomization: {name: wait-off, spec: {namePrefix: gone-wait-, deletionPolicy: WaitForTermination, prune: false, timeout: 1m}}
  - kustomization: {name: wait-suspended, spec: {namePrefix: kept-suspended-, deletionPolicy: WaitForTermination, timeout: 1m}}
  - patch: {object: Kustomization/flux-system/wait-suspended, merge: {spec: {suspend: true}}}
  - kustomization:
      name: never-ready
      spec:
        namePrefix: gone-never-ready-
        wait: true
        timeout: 1m
        healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, failed: "true", current: "false"}]
  - expect: {id: never-ready, kustomization: never-ready, reason: HealthCheckFailed}
  - kustomization: {name: stalled, spec: {namePrefix: gone-stalled-}}
  - patch: {object: Kustomization/flux-system/stalled, merge: {spec: {wait: true, healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "("}]}}}
  - kustomization: {name: held-back, spec: {namePrefix: gone-held-back-}}
  - patch: {object: Kustomization/flux-system/held-back, merge: {spec: {dependsOn: [{name: absent}]}}}
  - kustomization: {name: no-source, spec: {namePrefix: gone-no-source-}}
  - delete: GitRepository/flux-system/no-source
  # Another's finalizer keeps this one in the cluster after Flux has let go of it.
  - kustomization: {name: shared, spec: {namePrefix: gone-shared-}}
  - patch: {object: Kustomization/flux-system/shared, merge: {metadata: {finalizers: [example.com/audit, finalizers.fluxcd.io]}}}
  - expect: {id: applied, exists: [ConfigMap/app/gone-shared-map, ConfigMap/app/gone-never-ready-map]}

  - run: {command: [kubectl, delete, kustomizations, --all, --namespace=flux-system, --wait=false]}
  - expect:
      id: as-each-policy-says
      gone: [ConfigMap/app/gone-*]
      survives: [ConfigMap/app/kept-mirror-map, ConfigMap/app/kept-orphan-map, ConfigMap/app/kept-suspended-map]
      fields: {Kustomization/flux-system/shared: {/metadata/finalizers: [example.com/audit]}}
  - patch: {object: Kustomization/flux-system/shared, merge: {metadata: {finalizers: null}}}
  - expect: {id: finalized, gone: [Kustomization/flux-system/*]}
