format: 2
title: "A Secret with `decrypt: disabled` is applied as it is"
tags: [api, sops]
needs: {kustomize: ">=1.9.0"}
namespaces: [app]
steps:
  - use: {file: _encrypted.yaml, with: {annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}}}
  - commit:
      capital.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db-capital, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/decrypt: Disabled}}
          stringData: {password: plain-password}
      upper.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db-upper, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/decrypt: DISABLED}}
          stringData: {password: plain-password}
      enabled.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: enabled, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/decrypt: Enabled}}
          stringData: {password: plain-password}
      value.env: {encrypted: password=plain-password}
  - run:
      command:
        - sh
        - -ec
        - |
          kubectl create secret generic inside --namespace=app --from-file=value.env --dry-run=client --output=yaml |
            kubectl annotate --local --filename=- kustomize.toolkit.fluxcd.io/decrypt=Disabled --output=yaml
      commitOutput: inside.yaml
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  # This is how `ENC[AE` begins in base64.
  - expect: {id: still-encrypted, cel: {object: Secret/app/db, rule: self.data.password.startsWith('RU5DW0FF')}}
  - expect: {id: in-any-case, cel: {object: Secret/app/db-*, rule: self.data.password.startsWith('RU5DW0FF')}}
  - expect: {id: inside-a-value-too, cel: {object: Secret/app/inside, rule: "self.data['value.env'].size() > 100"}}
  - expect: {id: others-decrypted, fields: {Secret/app/enabled: {/data/password: cGxhaW4tcGFzc3dvcmQ=}}}
