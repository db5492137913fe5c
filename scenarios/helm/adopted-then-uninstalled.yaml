format: 2
title: The remediation for a failed install spares an object that was there before
links: [https://github.com/fluxcd/helm-controller/issues/1251]
tags: [helm, adoption, remediation]
needs: {helm: "*"}
known:
  - fails: [data-survives, no-wrong-delete, no-data-loss]
    why: The remediation is an uninstall, which deletes all that the failed revision lists.
defence: "Set `install.strategy.name: RetryOnFailure` or `install.disableTakeOwnership: true`."
namespaces: [app]
steps:
  - use: {file: _adopting-install.yaml, with: {install: {remediation: {retries: 1}}}}
