format: 2
title: A delete whose reply is lost does no harm
tags: [prune, control]
namespaces: [app]
steps:
  - use:
      file: _interrupted.yaml
      with:
        api: {verb: delete, object: ConfigMap/app/stale, times: 1, action: lose-reply}
