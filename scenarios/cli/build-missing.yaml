format: 2
title: flux build of a Kustomization that does not exist fails and prints no manifest
tags: [cli, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - run:
      id: builds-existing
      command: [flux, build, kustomization, apps, --path, ./apps]
      output: {has: ["kind: ConfigMap"]}
  - run:
      id: refuses-missing
      command: [flux, build, kustomization, missing, --path, ./apps]
      exit: 1
      output: {has: [failed to get kustomization object, not found], lacks: ["kind:"]}
