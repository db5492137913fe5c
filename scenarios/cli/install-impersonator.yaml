format: 2
title: flux install grants impersonation of ServiceAccounts through a role of its own
tags: [cli, rbac]
known:
  - flux: "<=2.9.6"
    fails: [flux-system-has-impersonator, other-has-impersonator]
    why: The right to impersonate comes only with cluster-admin.
defence: If you take cluster-admin away from the controllers, grant `impersonate` on `serviceaccounts` yourself.
steps:
  - use: {file: _impersonator.yaml, with: {namespace: flux-system}}
  - use: {file: _impersonator.yaml, with: {namespace: other}}
