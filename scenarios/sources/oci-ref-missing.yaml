format: 2
title: A tag, a range, a digest or a layer that the registry does not have prunes nothing
tags: [api, source]
namespaces: [app]
steps:
  - use: {file: ../oci/_published.yaml}
  - commit: {apps/stale.yaml: null}
  - publish: {path: apps}
  - use:
      file: _refused.yaml
      with: {id: tag, kind: OCIRepository, cause: absent, spec: {ref: {tag: absent}}}
  - use:
      file: _refused.yaml
      with: {id: semver, kind: OCIRepository, cause: 9.x, spec: {ref: {semver: 9.x}}}
  - use:
      file: _refused.yaml
      with: {id: layer, kind: OCIRepository, cause: application/absent, spec: {layerSelector: {mediaType: application/absent}}}
  - use:
      file: _refused.yaml
      with:
        id: digest
        kind: OCIRepository
        cause: sha256:0000
        spec: {ref: {tag: latest, digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}}
