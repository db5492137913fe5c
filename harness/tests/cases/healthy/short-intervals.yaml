format: 1
title: Kustomizations that reconcile every second still settle
steps:
  - use: {file: _team.yaml, with: {team: shop, interval: 1s}}
  - use: {file: _nine-apps-each.yaml, with: {last: shop}}
