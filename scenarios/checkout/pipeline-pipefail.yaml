format: 2
title: With pipefail, a render pipeline that breaks publishes nothing
tags: [checkout, defence]
namespaces: [app]
steps:
  - use:
      file: ../_shared/pipeline.yaml
      with: {option: -o, exit: 1, delivery: commitOutput, source: GitRepository, describes: null}
