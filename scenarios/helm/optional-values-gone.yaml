format: 2
title: A release keeps its data when its optional values go
tags: [helm, values]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-data-loss]
    why: The release is upgraded with the chart's defaults, as documented.
defence: Do not make values optional that decide what holds data.
namespaces: [app]
steps:
  - use: {file: _values-gone.yaml, with: {optional: true, reason: UpgradeSucceeded, describes: data-survives}}
