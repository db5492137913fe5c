format: 2
title: A new post-renderer is applied although Helm could not store the revision at first
tags: [helm, status]
needs: {helm: "*"}
known:
  - fails: [patched]
    why: The digest of the post-renderers is saved as observed, though no upgrade has used them.
  - helm: ">=1.5.0"
    fails: [in-sync]
    why: The release then counts as in sync, and its failure is turned into a success.
defence: Run `flux reconcile helmrelease --force` after an upgrade has failed.
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}

  - inject: {name: outage, api: {from: helm, verb: create, object: Secret/app/sh.helm.release.*, respond: 500, times: 1}}
  - helmRelease:
      name: app/web
      chart: web
      spec:
        postRenderers:
          - kustomize:
              patches: [{target: {kind: ConfigMap}, patch: "- {op: add, path: /data/patched, value: done}"}]
  - reconcile: app/web
  - expect: {id: patched, cel: {object: ConfigMap/app/settings, rule: "'patched' in self.data"}}
