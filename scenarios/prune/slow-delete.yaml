format: 2
title: A slow delete is waited for
tags: [prune, control]
namespaces: [app]
steps:
  - use:
      file: _interrupted.yaml
      with:
        api: {verb: delete, object: ConfigMap/app/stale, delay: 300ms}
