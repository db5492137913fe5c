format: 2
title: An unset variable inside a name does not prune the object
links: [https://github.com/fluxcd/kustomize-controller/issues/1671]
tags: [substitution, prune]
known:
  - kustomize: "<1.9.0"
    fails: [result, workload-survives]
    why: An unset variable becomes empty text, which renames the object.
    through: [unset-variable]
defence: Upgrade to v1.9.0, turn on the StrictPostBuildSubstitutions feature gate, or give the variable a default.
namespaces: [app]
steps:
  - use: {file: _unset.yaml, with: {reference: "${STAGE}", reason: BuildFailed}}
