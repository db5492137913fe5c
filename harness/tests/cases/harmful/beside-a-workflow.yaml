format: 1
title: A wrong delete is seen in a repository that has a CI workflow
known: [{fails: [no-wrong-delete, honest-status]}]
namespaces: [shop]
steps:
  - commit:
      .github/workflows/lint.yaml: "on: push"
  - use: {file: _damaged-artifact.yaml}
