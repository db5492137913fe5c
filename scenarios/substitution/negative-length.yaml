format: 2
title: A substring with a negative length does not crash the controller
tags: [substitution, crash]
known:
  - kustomize: "<1.9.5"
    fails: [substituted, no-crash]
    why: The length is used as a slice bound unchecked. The status stays Progressing, and only the log shows the panic.
    through: [negative-substring]
defence: Upgrade to v1.9.5, or write a positive length.
namespaces: [app]
steps:
  - use: {file: _substring.yaml, with: {expression: "${VAR:2:-1}"}}
