format: 2
title: While a key is rotated, the files of the old and of the new one are decrypted side by side
tags: [api, sops]
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {}}}
  - commit:
      rotated.yaml:
        encryptedWithSecondKey: |
          apiVersion: v1
          kind: Secret
          metadata: {name: rotated, namespace: app}
          stringData: {password: plain-password}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - use: {file: _readable.yaml, with: {id: first-key}}
  - expect: {id: second-key, fields: {Secret/app/rotated: {/data/password: cGxhaW4tcGFzc3dvcmQ=}}}

  - restart: {controller: kustomize, flags: [--sops-age-secret=sops-age]}
  - kustomization: {name: apps, spec: {decryption: {provider: sops}}}
  - expect: {id: both-as-the-controllers-own, kustomization: apps, reason: ReconciliationSucceeded}
  - patch: {object: Secret/flux-system/sops-age, merge: {data: {age.agekey: null}}}
  - reconcile: apps
  - expect: {id: removed-key-is-forgotten, kustomization: apps, reason: BuildFailed}
  - use: {file: _readable.yaml, with: {id: untouched}}
