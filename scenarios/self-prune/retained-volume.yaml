format: 1
title: A volume with reclaimPolicy Retain keeps its files through the recovery
tags: [self-prune, data, defence]
steps:
  - use:
      file: _bootstrapped.yaml
      with:
        class: retain
        namespace-annotations: {}
        claim-annotations: {}
  - use: {file: _wrong-file.yaml}
  - use: {file: _recovery.yaml}
  - expect: {id: claim-deleted, gone: [PersistentVolumeClaim/app/data], intact: [PersistentVolumeClaim/app/data]}
  - run: {id: released, command: [kubectl, get, persistentvolumes], output: {has: [Released]}}
