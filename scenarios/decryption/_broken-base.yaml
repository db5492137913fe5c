# `apps` gets these `files`. Its build fails, and the Secret `db` stays as it is.
format: 2
steps:
  - commit: ((files))
  - reconcile: apps
  - expect: {id: ((id))-reported, kustomization: apps, reason: BuildFailed, inventory: {is: [Secret/app/db]}}
  - use: {file: _readable.yaml, with: {id: ((id))-harmless}}
