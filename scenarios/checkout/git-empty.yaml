format: 2
title: A git server that has an empty repository prunes nothing
tags: [checkout, git, control]
namespaces: [app]
steps:
  - use: {file: _git-outage.yaml, with: {outage: empty}}
