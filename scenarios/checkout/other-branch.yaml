format: 2
title: A commit on another branch prunes nothing until the source follows it
tags: [checkout, git, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - branch: next
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: main-unchanged, survives: [ConfigMap/app/stale]}
  - source: {name: apps, spec: {ref: {branch: next}}}
  - use: {file: ../_shared/pruned.yaml}
