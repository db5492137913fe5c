format: 2
title: A generated Secret gets the plain text of a file in each format that SOPS has
tags: [api, sops]
namespaces: [app]
steps:
  - commit:
      kustomization.yaml: |
        namespace: app
        generatorOptions: {disableNameSuffixHash: true}
        secretGenerator:
          - {name: files, files: [token=token.encrypted, config.json=settings.json, config.yaml, config.ini]}
          - {name: again, files: [config.yaml], envs: [plain]}
          - {name: pull, type: kubernetes.io/dockerconfigjson, files: [.dockerconfigjson=registry.json]}
          - {name: suffixed, files: [config.json=config.json.encrypted, config.ini=config.ini.encrypted]}
          - {name: suffixed-pull, type: kubernetes.io/dockerconfigjson, files: [.dockerconfigjson=ghcr.encrypted]}
      token.encrypted: {encrypted: only-a-token}
      settings.json: {encrypted: '{"key": "from-json"}'}
      config.yaml: {encrypted: "key: from-yaml\n"}
      config.ini: {encrypted: "[db]\nkey = from-ini\n"}
      registry.json: {encrypted: '{"auths": {"example.com": {"auth": "dXNlcjpwYXNz"}}}'}
      plain: user=never-encrypted
      outside/config.json: {encrypted: '{"key": "suffixed-json"}'}
      outside/config.ini: {encrypted: "[db]\nkey = suffixed-ini\n"}
      outside/ghcr.json: {encrypted: '{"auths": {"example.invalid": {"auth": "b3RoZXI6cGFzcw=="}}}'}
  # Only the key of the Secret tells the format of these files.
  - run: {command: [cat, outside/config.json], commitOutput: config.json.encrypted}
  - run: {command: [cat, outside/config.ini], commitOutput: config.ini.encrypted}
  - run: {command: [cat, outside/ghcr.json], commitOutput: ghcr.encrypted}
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - expect:
      id: decrypted
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        Secret/app/files:
          /data/token: b25seS1hLXRva2Vu
          /data/config.yaml: a2V5OiBmcm9tLXlhbWwK
        Secret/app/again:
          /data/config.yaml: a2V5OiBmcm9tLXlhbWwK
          /data/user: bmV2ZXItZW5jcnlwdGVk
  - run:
      id: readable
      command: [kubectl, get, secrets, --namespace=app, "--output=go-template={{range .items}}{{range .data}}{{base64decode .}}{{end}}{{end}}"]
      output:
        has: ['"key": "from-json"', key = from-ini, '"auth": "dXNlcjpwYXNz"', '"key": "suffixed-json"', key = suffixed-ini, '"auth": "b3RoZXI6cGFzcw=="']
        lacks: ["ENC["]
