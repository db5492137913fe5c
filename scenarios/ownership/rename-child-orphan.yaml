format: 2
title: Renaming a Kustomization whose deletion policy is Orphan keeps its objects
links: [https://github.com/fluxcd/flux2/issues/3316]
tags: [ownership, defence]
namespaces: [app]
steps:
  - use: {file: _rename.yaml, with: {policy: Orphan}}
