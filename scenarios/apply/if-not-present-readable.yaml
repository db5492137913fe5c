format: 2
title: An object that is only applied if not present is left alone when its read is slow
tags: [apply]
namespaces: [app]
steps:
  - use: {file: _seeded.yaml}
  - inject: {name: slow, api: {verb: get, object: ConfigMap/app/seed, delay: 100ms}}
  - reconcile: apps
  - expect: {id: still-left-alone, cel: {object: ConfigMap/app/seed, rule: self.data.by == 'person'}}
