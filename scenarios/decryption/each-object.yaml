format: 2
title: Each encrypted object is decrypted whatever its kind and marks, and before its variables are substituted
tags: [api, sops, substitution]
namespaces: [app]
steps:
  - commit:
      outside/a.yaml: {encrypted: "key: from-yaml\n"}
      outside/b.env: {encrypted: key=from-env}
      outside/c.json: {encrypted: '{"auths": {}}'}
      outside/token: {encrypted: only-a-token}
      apps/a-plain.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: empty, namespace: app}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: plain, namespace: app}, data: {bytes: /////g==, none: ""}, stringData: {text: sops}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: about-sops, namespace: app}, data: {sops: "mac: ENC[", coded: bWFjOiBFTkNb}}
      apps/as-data.yml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db-as-data, namespace: app}
          type: kubernetes.io/basic-auth
          data: {password: cGxhaW4tcGFzc3dvcmQ=}
          stringData: {username: admin}
      apps/enabled.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db-enabled, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/decrypt: enabled, example.com/decrypt: disabled}}
          stringData: {password: plain-password}
      apps/variable.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db-variable, namespace: app}
          stringData: {password: "plain-${WORD}"}
      apps/verbatim.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db-verbatim, namespace: app, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
          stringData: {password: plain-password, line: "${WORD}"}
      apps/config-map.yaml:
        encrypted: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings, namespace: app}
          data: {port: "5432", flag: "true", lines: "one\ntwo\n", word: "${WORD}"}
  - run:
      command: [kubectl, create, secret, generic, values, --namespace=app, --from-file=outside, --from-file=.dockerconfigjson=outside/c.json, --from-file=as.json=outside/a.yaml, --from-literal=0-plain=admin, --dry-run=client, --output=yaml]
      commitOutput: apps/values.yaml
  - kustomization:
      name: apps
      spec:
        path: ./apps
        namePrefix: x-
        commonMetadata: {labels: {team: common}}
        decryption: {provider: sops, secretRef: {name: sops-age}}
        postBuild: {substitute: {WORD: password}}
  - expect:
      id: decrypted
      kustomization: apps
      reason: ReconciliationSucceeded
      cel: {object: Secret/app/x-db-*, rule: self.data.password == 'cGxhaW4tcGFzc3dvcmQ='}
      fields:
        Secret/app/x-db-verbatim: {/data/line: JHtXT1JEfQ==}
        Secret/app/x-plain: {/data/bytes: /////g==, /data/text: c29wcw==}
        Secret/app/x-values: {/data/0-plain: YWRtaW4=, /data/a.yaml: a2V5OiBmcm9tLXlhbWwK, /data/b.env: a2V5PWZyb20tZW52Cg==, /data/token: b25seS1hLXRva2Vu}
        ConfigMap/app/x-about-sops: {/data: {sops: "mac: ENC[", coded: bWFjOiBFTkNb}}
        ConfigMap/app/x-settings: {/data: {port: "5432", flag: "true", lines: "one\ntwo\n", word: password}}
  - expect: {id: no-value-is-ciphertext, cel: {object: Secret/app/x-values, rule: "self.data.all(key, self.data[key].size() < 100)"}}
