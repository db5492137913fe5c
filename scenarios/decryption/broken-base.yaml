format: 2
title: A base that cannot be searched for encrypted files fails the build, and prunes nothing
tags: [sops, control]
namespaces: [app]
steps:
  - commit:
      apps/kustomization.yaml: "{namespace: app, resources: [../base]}"
      base/kustomization.yaml: "{secretGenerator: [{name: db, envs: [db.env], options: {disableNameSuffixHash: true}}]}"
      base/db.env: {encrypted: password=plain-password}
  - kustomization: {name: apps, spec: {path: ./apps, decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: decrypted}}
  - use: {file: _broken-base.yaml, with: {id: two-files, files: {base/Kustomization: "{}"}}}
  - use: {file: _broken-base.yaml, with: {id: no-yaml, files: {base/Kustomization: null, base/kustomization.yaml: "resources: ["}}}
  - use: {file: _broken-base.yaml, with: {id: missing-file, files: {base/kustomization.yaml: "{secretGenerator: [{name: db, files: [absent]}]}"}}}
  - use: {file: _broken-base.yaml, with: {id: folder-as-file, files: {base/kustomization.yaml: "{secretGenerator: [{name: db, envs: [../apps]}]}"}}}
  - use: {file: _broken-base.yaml, with: {id: missing-patch, files: {base/kustomization.yaml: "{patches: [{path: absent.yaml}]}"}}}
  - use: {file: _broken-base.yaml, with: {id: missing-base, files: {base/kustomization.yaml: "{resources: [../absent]}"}}}
  - use: {file: _broken-base.yaml, with: {id: cycle, files: {base/kustomization.yaml: "{resources: [../apps]}"}}}
  - use: {file: _broken-base.yaml, with: {id: no-kustomization, files: {base/kustomization.yaml: null}}}
