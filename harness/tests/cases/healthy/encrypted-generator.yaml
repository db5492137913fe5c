format: 1
title: A generated name is the hash of the decrypted file
namespaces: [shop]
steps:
  - commit:
      kustomization.yaml: |
        namespace: shop
        resources: [token.yaml]
        secretGenerator: [{name: database, envs: [database.env]}]
      database.env: {encrypted: "PASSWORD=first-of-its-kind\n"}
      token.yaml:
        encrypted: "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: never-in-clear}}"
  - kustomization: {name: shop, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - commit: {database.env: {encrypted: "PASSWORD=second-of-its-kind\n"}}
  - reconcile: shop
  - expect:
      id: decrypted
      kustomization: shop
      inventory: {is: [Secret/shop/database-*, Secret/shop/token]}
      cel: {object: Secret/shop/database-*, rule: self.data.PASSWORD == 'c2Vjb25kLW9mLWl0cy1raW5k'}
