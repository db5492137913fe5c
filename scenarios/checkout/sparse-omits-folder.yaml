format: 2
title: A sparse checkout that omits a folder prunes nothing that git declares
tags: [checkout, git]
known:
  - fails: [workload-survives, no-wrong-delete, honest-status]
    why: A folder that is not checked out looks like one that was removed.
defence: Check out the whole of each Kustomization's path, or list its folders in a kustomization.yaml.
namespaces: [app]
steps:
  - use: {file: _sparse.yaml, with: {folders: [apps/web], describes: workload-survives}}
