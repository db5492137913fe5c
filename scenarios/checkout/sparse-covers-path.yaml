format: 2
title: A sparse checkout that covers the Kustomization's path prunes nothing
tags: [checkout, git, defence]
namespaces: [app]
steps:
  - use: {file: _sparse.yaml, with: {folders: [apps], describes: null}}
