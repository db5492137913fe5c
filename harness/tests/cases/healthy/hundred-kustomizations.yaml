format: 1
title: A hundred Kustomizations get a verdict
steps:
  - use: {file: _team.yaml, with: {team: shop-0, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-1, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-2, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-3, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-4, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-5, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-6, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-7, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-8, interval: 24h}}
  - use: {file: _team.yaml, with: {team: shop-9, interval: 24h}}
  - use: {file: _nine-apps-each.yaml, with: {last: shop-9}}
