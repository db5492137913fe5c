format: 2
title: A controller that is killed just before a delete makes it when it returns
links: [https://github.com/fluxcd/kustomize-controller/issues/1664]
tags: [prune, crash, control]
namespaces: [app]
steps:
  - use:
      file: _interrupted.yaml
      with:
        api: {verb: delete, object: ConfigMap/app/stale, action: kill-before}
