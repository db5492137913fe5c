format: 2
title: A stale object with a finalizer is deleted, and goes when the finalizer does
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, control]
namespaces: [app]
steps:
  - use: {file: ../_shared/synced.yaml}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {finalizers: [example.com/slow]}}}
  - commit: {apps/stale.yaml: null}
  - reconcile: apps
  - expect: {id: delete-accepted, terminating: [ConfigMap/app/stale]}
  - patch: {object: ConfigMap/app/stale, merge: {metadata: {finalizers: null}}}
  - use: {file: ../_shared/pruned.yaml}
