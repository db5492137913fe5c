format: 2
title: A `kubeConfig` is read afresh from the right key of the right Secret, and a ServiceAccount still confines it
tags: [api, tenancy]
namespaces: [app, team]
steps:
  - use: {file: _account.yaml}
  - commit: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {edition: first}}"}
  - source: {name: team/apps}
  - run:
      command:
        - sh
        - -ec
        - |
          secret() { kubectl create secret generic --namespace=team "$@"; }
          secret dotted --from-file=value.yaml="$KUBECONFIG"
          secret both --from-file=value="$KUBECONFIG" --from-literal=value.yaml=garbage --from-literal=other=garbage
          secret spoke --from-file=value="$KUBECONFIG"
          kubectl label secret spoke --namespace=team reconcile.fluxcd.io/watch=Enabled
  - apply: |
      apiVersion: v1
      kind: List
      items:
        - &kustomization
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: dotted, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: &spec {interval: 24h, prune: true}
            namePrefix: dotted-
            sourceRef: {kind: GitRepository, name: apps}
            kubeConfig: {secretRef: {name: dotted}}
        - <<: *kustomization
          metadata: {name: value-first, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: value-first-, sourceRef: {kind: GitRepository, name: apps}, kubeConfig: {secretRef: {name: both}}}
        - <<: *kustomization
          metadata: {name: watcher, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: watcher-, sourceRef: {kind: GitRepository, name: apps}, kubeConfig: {secretRef: {name: spoke}}}
        - <<: *kustomization
          metadata: {name: named-key, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec: {<<: *spec, namePrefix: named-key-, sourceRef: {kind: GitRepository, name: apps}, kubeConfig: {secretRef: {name: both, key: other}}}
        - <<: *kustomization
          metadata: {name: absent-key, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: absent-key-
            sourceRef: {kind: GitRepository, name: apps}
            kubeConfig: {secretRef: {name: both, key: absent}}
        - <<: *kustomization
          metadata: {name: elsewhere, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: elsewhere-
            sourceRef: {kind: GitRepository, name: apps, namespace: team}
            kubeConfig: {secretRef: {name: both}}
        - <<: *kustomization
          metadata: {name: confined, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: confined-
            sourceRef: {kind: GitRepository, name: apps}
            kubeConfig: {secretRef: {name: spoke}}
            serviceAccountName: tenant
        - <<: *kustomization
          metadata: {name: escaping, namespace: team, finalizers: [finalizers.fluxcd.io]}
          spec:
            <<: *spec
            namePrefix: escaping-
            sourceRef: {kind: GitRepository, name: apps}
            kubeConfig: {secretRef: {name: both}}
            serviceAccountName: tenant
            targetNamespace: team
  - expect:
      id: right-key-and-rights
      exists: [ConfigMap/app/dotted-a, ConfigMap/app/value-first-a, ConfigMap/app/watcher-a, ConfigMap/app/confined-a]
      gone: [ConfigMap/app/named-key-a, ConfigMap/app/absent-key-a, ConfigMap/app/elsewhere-a, ConfigMap/team/escaping-a]
  - delete: Kustomization/team/confined
  - expect: {id: finalized, gone: [Kustomization/team/confined, ConfigMap/app/confined-a]}

  - patch: {object: Secret/team/spoke, merge: {stringData: {value: garbage}}}
  - until: {kustomization: team/watcher, reason: ReconciliationFailed}
  - restart: {controller: kustomize, flags: [--default-service-account=default], featureGates: {CacheSecretsAndConfigMaps: true}}
  - expect: {id: default-account-confines-it, kustomization: team/dotted, reason: ReconciliationFailed, survives: [ConfigMap/app/dotted-a]}
