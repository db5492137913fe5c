# Reads the roles and bindings that `flux install` exports for `namespace`, without applying them.
format: 2
steps:
  - run:
      id: ((namespace))-exports
      command: &export
        - sh
        - -c
        - flux install --export --namespace ((namespace)) | kubectl create --dry-run=client --filename - --output "$FORM"
      env: &form
        FORM: go-template={{.kind}} {{.metadata.name}} {{or .rules .subjects}}{{"\n"}}
      output: {has: [ClusterRoleBinding cluster-reconciler-((namespace))]}
  - run:
      id: ((namespace))-has-impersonator
      command: *export
      env: *form
      output:
        has:
          - "ClusterRole crd-controller-impersonator-((namespace)) [map[apiGroups:[] resources:[serviceaccounts] verbs:[impersonate]]]"
          - "ClusterRoleBinding crd-controller-impersonator-((namespace)) [\
            map[kind:ServiceAccount name:kustomize-controller namespace:((namespace))] \
            map[kind:ServiceAccount name:helm-controller namespace:((namespace))] \
            map[kind:ServiceAccount name:source-watcher namespace:((namespace))]]"
