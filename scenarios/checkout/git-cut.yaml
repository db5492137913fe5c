format: 2
title: A git server that cuts the pack short prunes nothing
tags: [checkout, git, control]
namespaces: [app]
steps:
  - use: {file: _git-outage.yaml, with: {outage: cut}}
