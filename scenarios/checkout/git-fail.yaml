format: 2
title: A git server that answers 500 prunes nothing
tags: [checkout, git, control]
namespaces: [app]
steps:
  - use: {file: _git-outage.yaml, with: {outage: fail}}
