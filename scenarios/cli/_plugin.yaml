# Installs a plugin whose manifest extracts bin/flux-demo, from an archive whose entry is called `entry`.
format: 2
steps:
  - serve:
      ((id)).tar.gz: {archive: {((entry)): "#!/bin/sh\necho the plugin runs\n"}}
      ((id))/demo.yaml: |
        apiVersion: cli.fluxcd.io/v1beta1
        kind: Plugin
        name: demo
        bin: flux-demo
        versions:
          - version: 1.0.0
            platforms:
              - os: ((lab.os))
                arch: ((lab.arch))
                url: ((served.url))/((id)).tar.gz
                checksum: sha256:((served.sha256.((id)).tar.gz))
                extractPath: bin/flux-demo
  - run:
      id: ((id))
      command: [sh, -c, mkdir "$FLUXCD_PLUGINS" && flux plugin install demo && "$FLUXCD_PLUGINS/flux-demo"]
      env:
        FLUXCD_PLUGIN_CATALOG: ((served.url))/((id))/
        FLUXCD_PLUGINS: ((lab.home))/((id))
      exit: ((exit))
      output: {has: [((output))]}
