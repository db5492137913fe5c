format: 2
title: With pipefail, a render pipeline that breaks pushes nothing
tags: [oci, checkout, defence]
namespaces: [app]
steps:
  - use:
      file: ../_shared/pipeline.yaml
      with: {option: -o, exit: 1, delivery: publishOutput, source: OCIRepository, describes: null}
