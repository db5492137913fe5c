# Where a candidate is compared with its baseline. The command line gives both.
format: 1
rows:
  - backend: [embedded, kind]
  - kubernetes: [{newestPatches: "~1.33"}]

# A regression passes only if it is listed here, like this:
#   - scenario: prune/refused-delete
#     check: still-tracked
#     candidate: {kustomize: "~1.11"}
#     reason: Why this may ship, with a link.
waivers: []
