format: 2
title: With the lockdown flags together, a tenant has the sources and the account of its own namespace, and of no other
tags: [api, tenancy]
needs: {kustomize: ">=1.10.0"}
namespaces: [app, team, team-b]
steps:
  - use: {file: _account.yaml}
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: first}}"}
  - source: {name: team/apps}
  - source: {name: team-b/apps}
  - source: {name: apps}
  - restart:
      controller: kustomize
      flags:
        - --no-cross-namespace-refs=true
        - --default-service-account=tenant
        - --default-decryption-service-account=keys
        - --default-kubeconfig-service-account=remote
      featureGates: {ExternalArtifact: true}
  - kustomization: {name: team/apps, spec: {targetNamespace: app, sourceRef: {kind: GitRepository, name: apps, namespace: team}}}
  - expect: {id: own-namespace-spelt-out, kustomization: team/apps, reason: ReconciliationSucceeded, exists: [ConfigMap/app/a]}
  - apply: |
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: team-b}}
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: longer-name, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: &spec {interval: 24h, prune: true}
            namePrefix: longer-name-
            sourceRef: {kind: GitRepository, name: apps, namespace: team-b}
        - <<: *kustomization
          metadata: {name: shorter-name, namespace: team-b, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: shorter-name-, sourceRef: {kind: GitRepository, name: apps, namespace: team}}
        - <<: *kustomization
          metadata: {name: from-flux, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: from-flux-, sourceRef: {kind: GitRepository, name: apps, namespace: flux-system}}
        - <<: *kustomization
          metadata: {name: by-flux, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: by-flux-, sourceRef: {kind: GitRepository, name: apps, namespace: team}}
        - <<: *kustomization
          metadata: {name: oci, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: oci-, sourceRef: {kind: OCIRepository, name: apps, namespace: team-b}}
        - <<: *kustomization
          metadata: {name: bucket, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: bucket-, sourceRef: {kind: Bucket, name: apps, namespace: team-b}}
        - <<: *kustomization
          metadata: {name: external, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: external-, sourceRef: {kind: ExternalArtifact, name: apps, namespace: team-b}}
        - <<: *kustomization
          metadata: {name: namesake-account, namespace: team-b, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: namesake-account-, sourceRef: {kind: GitRepository, name: apps}}
        - <<: *kustomization
          metadata: {name: account-in-target, namespace: team-b, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: account-in-target-
            sourceRef: {kind: GitRepository, name: apps}
            targetNamespace: team
            serviceAccountName: tenant
        - <<: *kustomization
          metadata: {name: default-account, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: default-account-, sourceRef: {kind: GitRepository, name: apps}, serviceAccountName: default}
        - <<: *kustomization
          metadata: {name: no-exception-for-flux, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: no-exception-for-flux-, sourceRef: {kind: GitRepository, name: apps}}
  - expect: {id: longer-name, kustomization: team/longer-name, reason: AccessDenied}
  - expect: {id: shorter-name, kustomization: team-b/shorter-name, reason: AccessDenied}
  - expect: {id: from-flux, kustomization: team/from-flux, reason: AccessDenied}
  - expect: {id: by-flux, kustomization: by-flux, reason: AccessDenied}
  - expect: {id: oci, kustomization: team/oci, reason: AccessDenied}
  - expect: {id: bucket, kustomization: team/bucket, reason: AccessDenied}
  - expect: {id: external, kustomization: team/external, reason: AccessDenied}
  - expect: {id: no-borrowed-rights, gone: [ConfigMap/app/*-a, ConfigMap/team/*-a]}

  - patch: {object: Kustomization/team/longer-name, merge: {spec: {sourceRef: {namespace: null}}}}
  - expect:
      id: recovers
      kustomization: team/longer-name
      reason: ReconciliationSucceeded
      exists: [ConfigMap/app/longer-name-a]
  - patch: {object: Kustomization/team/apps, merge: {spec: {serviceAccountName: default}}}
  - expect: {id: rights-do-not-linger, kustomization: team/apps, reason: ReconciliationFailed, survives: [ConfigMap/app/a]}
