format: 2
title: A post-renderer that is added during an upgrade is applied by another
links: [https://github.com/fluxcd/helm-controller/issues/1412]
tags: [helm, status, race]
needs: {helm: "*"}
known:
  - helm: "<1.5.0"
    fails: [patched, in-sync]
    why: The status of the first upgrade is taken for an answer to the new spec.
defence: Upgrade to helm-controller v1.5.0 or later.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web}

  - inject: {name: slow, api: {from: helm, object: ConfigMap/app/settings, containing: second, action: hold, times: 1}}
  - helmRelease: {name: app/web, chart: web, spec: {values: {edition: second}}}
  - patch:
      object: HelmRelease/app/web
      merge:
        spec:
          postRenderers:
            - kustomize:
                patches: [{target: {kind: ConfigMap}, patch: "- {op: add, path: /data/patched, value: done}"}]
  - lift: slow
  - expect: {id: patched, cel: {object: ConfigMap/app/settings, rule: "'patched' in self.data"}}
