format: 2
title: With `RetryOnFailure`, a failed install spares what it adopted, and names the cause
links: [https://github.com/fluxcd/helm-controller/issues/1338]
tags: [helm, adoption, control]
needs: {helm: ">=1.4.3"}
namespaces: [app]
steps:
  - use: {file: _adopting-install.yaml, with: {install: {strategy: {name: RetryOnFailure, retryInterval: 1h}}}}
