format: 2
title: The target of an ignore rule has to match whole names and in all of its parts, and several rules add up
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
known:
  - fails: [both-rules-without-a-target]
    why: Rules are kept in a map by their target, so of those without one only the last counts.
defence: "List all such paths in one rule, or give each rule `target: {}`."
namespaces: [app, app-two]
steps:
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app, labels: {tier: front, team: a}}}
          - {<<: *map, metadata: {name: web, namespace: app-two, labels: {tier: front}}}
          - {<<: *map, metadata: {name: web-db, namespace: app, labels: {tier: back, team: a}}}
          - {<<: *map, metadata: {name: db, namespace: app, annotations: {tier: front}}}
          - {apiVersion: v1, kind: Service, metadata: {name: web, namespace: app}, spec: {clusterIP: None}}
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: app}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web, namespace: app}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web}}
  - kustomization:
      name: apps
      spec:
        commonMetadata:
          annotations: {a: git, b: git, c: git, d: git, e: git, f: git, g: git, h: git, i: git, j: git, k: git, l: git, m: git, z: git}
        ignore:
          - {paths: [/metadata/annotations/a], target: {name: web}}
          - {paths: [/metadata/annotations/b], target: {name: web|db, kind: ConfigMap, namespace: app}}
          - {paths: [/metadata/annotations/c], target: {kind: Service|Role}}
          - {paths: [/metadata/annotations/d], target: {namespace: app}}
          - {paths: [/metadata/annotations/e], target: {group: rbac.*, version: v1}}
          - {paths: [/metadata/annotations/f], target: {labelSelector: "tier in (front, middle),team"}}
          - {paths: [/metadata/annotations/g], target: {labelSelector: "!tier", annotationSelector: tier=front}}
          - {paths: [/metadata/annotations/h], target: {labelSelector: tier!=front, kind: ConfigMap}}
          - {paths: [/metadata/annotations/i]}
          - {paths: [/metadata/annotations/j], target: {}}
          - {paths: [/metadata/annotations/k]}
          - {paths: [/metadata/annotations/absent, /metadata/annotations/l, /metadata/annotations/a], target: {name: web}}
          - {paths: [/metadata/annotations/m], target: {name: db}}
          - {paths: [/metadata/annotations/m], target: {kind: ClusterRole}}
          - {paths: [/metadata/annotations/z], target: {group: rbac}}
          - {paths: [/metadata/annotations/z], target: {group: apps, kind: Service}}
          - {paths: [/metadata/annotations/z], target: {version: v}}
          - {paths: [/metadata/annotations/z], target: {kind: configmap}}
          - {paths: [/metadata/annotations/z], target: {name: db, labelSelector: tier=front}}
  - run:
      command: [kubectl, annotate, "configmaps,services,serviceaccounts,roles,clusterroles", --all-namespaces, --selector=kustomize.toolkit.fluxcd.io/name=apps,
                --overwrite, --field-manager=operator, a=x, b=x, c=x, d=x, e=x, f=x, g=x, h=x, i=x, j=x, k=x, l=x, m=x, z=x]
  - reconcile: apps
  - expect: {id: applied, kustomization: apps, reason: ReconciliationSucceeded}
  - expect:
      id: exact
      cel: {object: ConfigMap/app/web, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'abdfjkl'"}
  - expect:
      id: longer-namespace
      cel: {object: ConfigMap/app-two/web, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'ajkl'"}
  - expect:
      id: longer-name
      cel: {object: ConfigMap/app/web-db, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'dhjk'"}
  - expect:
      id: annotation-is-no-label
      cel: {object: ConfigMap/app/db, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'bdghjkm'"}
  - expect:
      id: kind
      cel: {object: Service/app/web, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'acdjkl'"}
  - expect:
      id: longer-kind
      cel: {object: ServiceAccount/app/web, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'adjkl'"}
  - expect:
      id: group
      cel: {object: Role/app/web, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'acdejkl'"}
  - expect:
      id: no-namespace
      cel: {object: ClusterRole/web, rule: "'abcdefghjklmz'.split('').filter(key, self.metadata.annotations[key] == 'x').join() == 'aejklm'"}
  - expect: {id: both-rules-without-a-target, fields: {ConfigMap/app/web: {/metadata/annotations/i: x}}}
