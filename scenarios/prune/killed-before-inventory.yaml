format: 2
title: A controller that is killed between Ready and its inventory write corrects it when it returns
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, crash, control]
namespaces: [app]
steps:
  - use:
      file: _interrupted.yaml
      with:
        api: {verb: status, containing: '"inventory"', action: kill-before}
