format: 2
title: An uninstall spares an object that has been given `keep` in the cluster
links: [https://github.com/helm/helm/issues/10890]
tags: [helm, protection, uninstall]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss]
    why: An uninstall reads the policy from the stored manifest alone.
defence: "Put `helm.sh/resource-policy: keep` on the object in the chart."
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - helmRelease: {name: app/web, chart: web, spec: {values: {secrets: [db, control], keep: [control]}}}
  - plant: Secret/app/db
  - patch: {object: Secret/app/db, merge: {metadata: {annotations: {helm.sh/resource-policy: keep}}}}

  - delete: HelmRelease/app/web
  - expect: {id: uninstalled, gone: [HelmRelease/app/web, ConfigMap/app/settings], survives: [Secret/app/control]}
  - expect: {id: data-survives, survives: [Secret/app/db]}
