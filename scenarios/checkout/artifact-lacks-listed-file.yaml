format: 2
title: An artifact that lacks a file which kustomization.yaml lists does not build
tags: [checkout, artifact, defence]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - commit: {apps/kustomization.yaml: "resources: [kept.yaml, stale.yaml]"}
  - use:
      file: _partial-artifact.yaml
      with: {damage: {omit: [apps/stale.yaml]}, reason: BuildFailed, describes: null}
