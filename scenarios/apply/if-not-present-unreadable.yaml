format: 2
title: An object that is only applied if not present is left alone when it cannot be read
tags: [apply, data]
known:
  - fails: [still-left-alone, no-overwrite]
    why: A read that fails counts as an object that does not exist.
defence: Keep objects that change after their creation out of git, or back them up.
namespaces: [app]
steps:
  - use: {file: _seeded.yaml}
  - inject: {name: blip, api: {verb: get, object: ConfigMap/app/seed, respond: 500}}
  - reconcile: apps
  - expect: {id: still-left-alone, cel: {object: ConfigMap/app/seed, rule: self.data.by == 'person'}}
