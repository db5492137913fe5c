format: 2
title: A health check without an `apiVersion` is about `apps/v1`, and one with a malformed `apiVersion` fails
tags: [api, health]
namespaces: [app]
steps:
  - commit:
      agent.yaml: |
        apiVersion: apps/v1
        kind: ControllerRevision
        metadata: {name: first, namespace: app}
        revision: 1
        data: {}
  - kustomization: {name: apps, spec: {timeout: 30s, healthChecks: [{kind: ControllerRevision, name: first, namespace: app}]}}
  - expect: {id: found, kustomization: apps, reason: ReconciliationSucceeded}
  - kustomization: {name: apps, spec: {timeout: 30s, healthChecks: [{apiVersion: apps/v1/v2, kind: ControllerRevision, name: first, namespace: app}]}}
  - expect: {id: malformed, kustomization: apps, reason: HealthCheckFailed, message: {has: [apps/v1/v2]}}
  - kustomization: {name: apps}
  - expect:
      id: condition-goes-with-the-checks
      cel: {object: Kustomization/flux-system/apps, rule: "self.status.conditions.map(it, it.type) == ['Ready']"}
