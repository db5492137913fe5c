format: 2
title: With strict substitution, an unset variable fails the build
links: [https://github.com/fluxcd/kustomize-controller/issues/1671]
tags: [substitution, defence]
namespaces: [app]
steps:
  - restart: {controller: kustomize, featureGates: {StrictPostBuildSubstitutions: true}}
  - use: {file: _unset.yaml, with: {reference: "${STAGE}", reason: BuildFailed}}
