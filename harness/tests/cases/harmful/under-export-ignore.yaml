format: 1
title: A wrong delete is seen in a folder that git archive would leave out
known: [{fails: [no-wrong-delete, honest-status]}]
namespaces: [shop]
steps:
  - commit:
      .gitattributes: "/apps export-ignore"
  - use: {file: _damaged-artifact.yaml}
