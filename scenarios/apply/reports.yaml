format: 2
title: Each change and each success is reported, and feature gates group the log and drop the event for the commit status
tags: [api, apply]
needs: {kustomize: ">=1.9.6"}
namespaces: [app]
steps:
  - restart: {controller: kustomize, featureGates: {GroupChangeLog: true, DisableCommitStatusEvent: true}}
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - until: {kustomization: apps, events: {has: [ConfigMap/app/stale deleted]}}
  - expect:
      id: changes-alone
      kustomization: apps
      events: {has: [ConfigMap/app/kept created], lacks: [ReconciliationSucceeded]}
      log: {has: ['"created":["ConfigMap/app/']}
      cel: {object: Kustomization/flux-system/apps, rule: "self.status.history.map(it, it.metadata.revision)[0] == self.status.lastAppliedRevision && size(self.status.history) == 2"}
  - restart: {controller: kustomize, featureGates: {}}
  - until: {kustomization: apps, events: {has: [ReconciliationSucceeded]}}
