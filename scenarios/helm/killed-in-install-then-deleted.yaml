format: 2
title: A HelmRelease is uninstalled though its controller died during the install
tags: [helm, crash, uninstall]
needs: {helm: "*"}
known:
  - fails: [uninstalled, no-orphan]
    why: The release is named in the status only after the install, and without that the finalizer uninstalls nothing.
defence: Wait until it is Ready before you delete it.
namespaces: [app]
steps:
  - use: {file: ../_shared/chart.yaml}
  - inject: {name: slow, api: {from: helm, verb: update, object: Secret/app/sh.helm.release.v1.web.v1, action: hold, times: 1}}
  - helmRelease: {name: app/web, chart: web}
  - kill: helm
  - lift: slow
  - expect: {id: half-installed, exists: [ConfigMap/app/settings]}

  - delete: HelmRelease/app/web
  - restart: {controller: helm}
  - expect: {id: finalized, gone: [HelmRelease/app/web]}
  - expect: {id: uninstalled, gone: [ConfigMap/app/settings]}
