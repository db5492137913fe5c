format: 2
title: A render pipeline that breaks on a partial checkout prunes nothing through a registry
tags: [oci, checkout, prune]
known:
  - fails: [workload-survives]
    why: A pipe exits with the status of its last command, so nothing is published as if it were the result.
defence: Run such pipelines with `set -o pipefail`.
namespaces: [app]
steps:
  - use:
      file: ../_shared/pipeline.yaml
      with: {option: +o, exit: 0, delivery: publishOutput, source: OCIRepository, describes: workload-survives}
