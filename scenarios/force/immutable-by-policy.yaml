format: 2
title: Force replaces an object whose field an admission policy calls immutable, in either of the usual wordings
tags: [api, force, admission]
namespaces: [app]
steps:
  - apply: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: editions}
      spec:
        matchConstraints:
          resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE], resourceNames: [one, two]}]
        validations:
          - {expression: "object.metadata.name != 'one' || object.data == oldObject.data", reason: Forbidden, message: the edition is immutable once set}
          - {expression: "object.metadata.name != 'two' || object.data == oldObject.data", reason: Forbidden, message: cannot change the immutable field edition}
      ---
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: editions}
      spec: {policyName: editions, validationActions: [Deny]}
  - commit:
      all.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: app}, data: {edition: "${EDITION}"}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: two, namespace: app}, data: {edition: "${EDITION}"}}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: first}}}}
  # A new policy takes a moment to come into force.
  - run:
      command: [sh, -c, "while kubectl patch configmap one --namespace=app --dry-run=server --patch='data: {edition: probe}'; do :; done"]
      output: {has: [is immutable]}
  - kustomization: {name: apps, spec: {postBuild: {substitute: {EDITION: second}}}}
  - expect: {id: not-without-force, kustomization: apps, reason: ReconciliationFailed, survives: [ConfigMap/app/one, ConfigMap/app/two]}
  - kustomization: {name: apps, spec: {force: true, postBuild: {substitute: {EDITION: second}}}}
  - expect:
      id: replaced
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {ConfigMap/app/one: {/data/edition: second}, ConfigMap/app/two: {/data/edition: second}}
