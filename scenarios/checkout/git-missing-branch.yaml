format: 2
title: A git server that lacks the branch prunes nothing
tags: [checkout, git, control]
namespaces: [app]
steps:
  - use: {file: _git-outage.yaml, with: {outage: missing-branch}}
