format: 2
title: A substring with a positive length is substituted
tags: [substitution, control]
namespaces: [app]
steps:
  - use: {file: _substring.yaml, with: {expression: "${VAR:2:3}"}}
