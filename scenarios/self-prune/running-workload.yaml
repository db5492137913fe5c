format: 2
title: What a running workload wrote survives Flux pruning itself, and the repair
tags: [self-prune, data]
needs: {pods: true}
known:
  - fails: [secret-restored, no-data-loss]
    why: The prune takes the workload with its volume. The repair brings back a workload that starts from nothing.
defence: Use a storage class that retains volumes, or protect the PVC and its Namespace.
steps:
  - commit:
      apps/ledger.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: ledger, namespace: app}
        spec:
          selector: {matchLabels: {app: ledger}}
          template:
            metadata: {labels: {app: ledger}}
            spec:
              terminationGracePeriodSeconds: 1
              securityContext: {runAsUser: 0}
              volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
              initContainers:
                - &shell
                  name: write
                  image: fluxquake.invalid/shell:1
                  volumeMounts: [{name: data, mountPath: /data}]
                  args: [-c, "[ -s /data/ledger ] || od -N 32 /dev/urandom > /data/ledger"]
              containers:
                - {<<: *shell, name: serve, args: [-c, exec sleep infinity]}
  - use:
      file: _layout.yaml
      with: {class: standard, namespace-annotations: {}, claim-annotations: {}}
  - wait: {objects: [Deployment/app/ledger]}
  - guard: {claim: PersistentVolumeClaim/app/data, file: ledger}
  - use: {file: _stuck-namespace.yaml}
  - wait: {id: workload-returns, objects: [Deployment/app/ledger], timeout: 1m}
