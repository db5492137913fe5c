format: 2
title: Nothing but CRDs is installed from `crds/`
links: [https://github.com/fluxcd/helm-controller/issues/1496]
tags: [helm, crd]
needs: {helm: "*"}
known:
  - helm: "<1.5.5"
    fails: [nothing-left]
    why: It is applied outside the release, so no uninstall removes it.
defence: Move it to `templates/`.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - commit:
      web/crds/stray.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: stray, namespace: app}
  - helmRelease: {name: app/web, chart: web}
  - expect: {id: installed, helmRelease: app/web, reason: InstallSucceeded}
  - delete: HelmRelease/app/web
  - expect: {id: nothing-left, gone: [ConfigMap/app/settings, ConfigMap/app/stray]}
