format: 2
title: The revision that an OCI artifact was built from is in the status, the history and the events
tags: [api, oci]
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - publish: {revision: "main@sha1:1111111111111111111111111111111111111111"}
  - source: {name: apps, kind: OCIRepository}
  - kustomization: {name: apps}
  - expect:
      id: reported
      fields:
        Kustomization/flux-system/apps:
          /status/lastAppliedOriginRevision: main@sha1:1111111111111111111111111111111111111111
          /status/history/0/metadata/originRevision: main@sha1:1111111111111111111111111111111111111111

  - commit: {a.yaml: "kind: ["}
  - publish: {revision: "main@sha1:2222222222222222222222222222222222222222"}
  - reconcile: apps
  - expect:
      id: only-once-applied
      kustomization: apps
      reason: BuildFailed
      fields: {Kustomization/flux-system/apps: {/status/lastAppliedOriginRevision: "main@sha1:1111111111111111111111111111111111111111"}}
  - until: {kustomization: apps, events: {has: [BuildFailed]}}
  - run:
      id: in-the-event
      command: [kubectl, get, events, --namespace=flux-system, --field-selector=reason=BuildFailed, "--output=jsonpath={.items[*].metadata.annotations}"]
      output: {has: ['originRevision":"main@sha1:2222']}

  - commit:
      a.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - publish: {revision: "main@sha1:3333333333333333333333333333333333333333"}
  - reconcile: apps
  - expect:
      id: same-files-from-another-origin
      fields: {Kustomization/flux-system/apps: {/status/lastAppliedOriginRevision: "main@sha1:3333333333333333333333333333333333333333"}}
  - source: {name: plain}
  - kustomization: {name: apps, spec: {sourceRef: {kind: GitRepository, name: plain}}}
  - expect:
      id: git-has-no-origin
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {Kustomization/flux-system/apps: {/status/lastAppliedOriginRevision: null}}
