format: 2
title: An encrypted file is decrypted whatever it is called, and however a kustomization refers to it
tags: [api, sops]
namespaces: [app]
steps:
  - commit:
      apps/kustomization.yml: |
        namespace: app
        resources: [patched.yaml, ../base, ../base-two, ../nested/base]
        components: [../outer]
        generatorOptions: {disableNameSuffixHash: true}
        secretGenerator:
          - {name: env-no-extension, envs: [variables]}
          - {name: env-other-extension, envs: [variables.txt]}
          - {name: env-beside-files, files: [note.txt], envs: [db.env]}
          - {name: env-again, envs: [./db.env, ../shared/user.env]}
          - {name: renamed, files: [note.txt, a.yaml=settings.enc, b.yml, c.env=c.env]}
          - {name: pull, type: kubernetes.io/dockerconfigjson, files: [.dockerconfigjson=pull.json]}
        patches:
          - patch: "{apiVersion: v1, kind: Secret, metadata: {name: patched, labels: {inline: applied}}}"
          - path: plain-patch.yaml
          - path: patches/first.yml
          - {path: ../shared/second.yaml, target: {kind: Secret, name: patched}}
      apps/note.txt: plain
      apps/db.env: {encrypted: password=plain-password}
      apps/b.yml: {encrypted: "key: from-yaml\n"}
      apps/c.env: {encrypted: key=from-env}
      apps/pull.json: {encrypted: '{"auths": {"example.invalid": {"auth": "dXNlcjpwYXNz"}}}'}
      apps/patched.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: patched}}"
      apps/plain-patch.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: patched, labels: {plain: applied}}}"
      apps/patches/first.yml: {encrypted: "apiVersion: v1\nkind: Secret\nmetadata: {name: patched}\nstringData: {first: plain-password}\n"}
      shared/second.yaml: {encrypted: "apiVersion: v1\nkind: Secret\nmetadata: {name: any}\nstringData: {second: plain-password}\n"}
      shared/user.env: {encrypted: user=admin}
      shared/settings.yaml: {encrypted: "key: from-yaml\n"}
      base/Kustomization: "{secretGenerator: [{name: env-base, envs: [db.env]}]}"
      base/db.env: {encrypted: password=plain-password}
      base-two/kustomization.yml: "{secretGenerator: [{name: env-base-two, envs: [db.env, ../shared/user.env]}]}"
      base-two/db.env: {encrypted: password=plain-password}
      nested/base/kustomization.yaml: "{resources: [base]}"
      nested/base/base/kustomization.yaml: |
        resources: [db.yaml]
        patches: [{path: first.yaml}, {path: second.yaml}]
        secretGenerator: [{name: env-nested, envs: [db.env]}]
      nested/base/base/db.env: {encrypted: password=plain-password}
      nested/base/base/db.yaml: "{apiVersion: v1, kind: Secret, metadata: {name: patched-in-base}}"
      nested/base/base/first.yaml: {encrypted: "apiVersion: v1\nkind: Secret\nmetadata: {name: patched-in-base}\nstringData: {first: plain-password}\n"}
      nested/base/base/second.yaml: {encrypted: "apiVersion: v1\nkind: Secret\nmetadata: {name: patched-in-base}\nstringData: {second: plain-password}\n"}
      outer/kustomization.yaml: "{kind: Component, components: [inner]}"
      outer/inner/kustomization.yaml: "{kind: Component, secretGenerator: [{name: env-inner-component, envs: [db.env]}]}"
      outer/inner/db.env: {encrypted: password=plain-password}
      extra/kustomization.yaml: "{kind: Component, secretGenerator: [{name: env-spec-component, envs: [db.env]}]}"
      extra/db.env: {encrypted: password=plain-password}
      bare/team/kustomization.yaml: "{namespace: app, secretGenerator: [{name: env-found-by-scan, envs: [db.env]}]}"
      bare/team/db.env: {encrypted: password=plain-password}
      # Nothing refers to this folder, so it must not matter that it is broken.
      apps/unused/kustomization.yaml: "{secretGenerator: [{name: unused, envs: [absent.env]}]}"
  - run: {command: [cat, apps/db.env], commitOutput: apps/variables}
  - run: {command: [cat, apps/db.env], commitOutput: apps/variables.txt}
  - run: {command: [cat, shared/settings.yaml], commitOutput: apps/settings.enc}
  - kustomization: {name: apps, spec: {path: ./apps, components: [../extra], decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - kustomization: {name: bare, spec: {path: ./bare, decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - expect:
      id: variables-decrypted
      exists: [Secret/app/env-spec-component*, Secret/app/env-found-by-scan-*]
      cel: {object: Secret/app/env-*, rule: "self.data.password == 'cGxhaW4tcGFzc3dvcmQ=' && self.data.all(key, !key.startsWith('sops'))"}
  - expect:
      id: files-and-patches-decrypted
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        Secret/app/env-again: {/data/user: YWRtaW4=}
        Secret/app/renamed: {/data/a.yaml: a2V5OiBmcm9tLXlhbWwK, /data/b.yml: a2V5OiBmcm9tLXlhbWwK, /data/c.env: a2V5PWZyb20tZW52Cg==}
        Secret/app/patched: &both {/data: {first: cGxhaW4tcGFzc3dvcmQ=, second: cGxhaW4tcGFzc3dvcmQ=}}
        Secret/app/patched-in-base: *both
