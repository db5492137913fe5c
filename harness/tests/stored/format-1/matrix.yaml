format: 1
rows:
  - {kustomize: [v1.7.3, v1.10.3], backend: [embedded, kind], scenarios: [scenarios]}
waivers:
  - {scenario: prune/refused-delete, check: still-tracked, candidate: {kustomize: "<1.9.0"}, reason: It is known.}
