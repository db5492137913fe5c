format: 2
title: A release stays as it is when values that it requires go
tags: [helm, values, control]
needs: {helm: "*"}
namespaces: [app]
retryDelay: 1h
steps:
  - use: {file: _values-gone.yaml, with: {optional: false, reason: ValuesError, describes: null}}
