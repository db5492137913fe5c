format: 2
title: A release with a Deployment that never gets ready is Ready only with `disableWait`
tags: [helm, health, control]
needs: {helm: "*"}
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      web/templates/server.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: server}
        spec:
          replicas: 1
          selector: {matchLabels: {app: server}}
          strategy: {type: Recreate}
          template:
            metadata: {labels: {app: server}}
            spec:
              schedulingGates: [{name: example.com/never}]
              containers: [{name: server, image: example.invalid/server, resources: {requests: {cpu: 0.5}}}]
  - helmRelease: {name: app/web, chart: web, spec: {timeout: 1s}}
  - expect: {id: timed-out, helmRelease: app/web, reason: InstallFailed, exists: [Deployment/app/server]}

  - helmRelease: {name: app/web, chart: web, spec: {upgrade: {disableWait: true}}}
  - expect: {id: not-waited-for, helmRelease: app/web, reason: UpgradeSucceeded}
