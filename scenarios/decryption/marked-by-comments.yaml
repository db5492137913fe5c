format: 2
title: Values that a comment has marked for encryption are decrypted, though the build drops comments
links: [https://github.com/fluxcd/kustomize-controller/pull/1782]
tags: [api, sops]
needs: {kustomize: ">=1.10.0"}
namespaces: [app]
steps:
  - commit:
      report.yaml:
        encrypted: |
          apiVersion: batch/v1
          kind: CronJob
          metadata: {name: report, namespace: app}
          spec:
            schedule: "@yearly"
            suspend: true
            jobTemplate:
              spec:
                template:
                  spec:
                    restartPolicy: Never
                    containers:
                      - name: report
                        # sops:enc
                        image: example.invalid/report
                        # sops:enc
                        args: [first, second]
                        # sops:enc
                        stdin: true
                        ports:
                          - name: web
                            # sops:enc
                            containerPort: 8080
  - kustomization: {name: apps, spec: {decryption: {provider: sops, secretRef: {name: sops-age}}}}
  - expect: &decrypted
      id: decrypted
      fields:
        CronJob/app/report:
          /spec/schedule: "@yearly"
          /spec/jobTemplate/spec/template/spec/containers/0/image: example.invalid/report
          /spec/jobTemplate/spec/template/spec/containers/0/args: [first, second]
          /spec/jobTemplate/spec/template/spec/containers/0/stdin: true
          /spec/jobTemplate/spec/template/spec/containers/0/ports/0/containerPort: 8080

  - run: {command: [sed, "/ image: ENC/s/type:str/type:time/", report.yaml], commitOutput: report.yaml}
  - reconcile: apps
  - expect: {<<: *decrypted, id: wrong-type-refused, kustomization: apps, reason: BuildFailed, message: {lacks: [example.invalid/report]}}

  # SOPS ties a value to its key, so one that was moved cannot be decrypted.
  - run: {command: [sed, "s/type:time/type:str/; s/ image: ENC/ workingDir: ENC/", report.yaml], commitOutput: report.yaml}
  - reconcile: apps
  - expect: {<<: *decrypted, id: moved-value-refused, kustomization: apps, reason: BuildFailed}
