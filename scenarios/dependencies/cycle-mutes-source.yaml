format: 2
title: A dependency cycle between two Kustomizations does not keep a third from hearing of commits
links: [https://github.com/fluxcd/kustomize-controller/issues/1712]
tags: [dependencies, stall]
known:
  - fails: [bystander-updated, keeps-up]
    why: The sort of the source's consumers fails on the cycle, and none of them is queued.
defence: Remove the cycle. Until then the others follow git only at their interval.
namespaces: [app]
steps:
  - commit:
      web/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}, data: {v: one}}"
      egg/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: egg, namespace: app}}"
      hen/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: hen, namespace: app}}"
  - kustomization: {name: web, spec: {path: ./web}}
  - commit: {web/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}, data: {v: two}}"}
  - run: {command: [flux, reconcile, source, git, web]}
  - expect: {id: woken-without-cycle, fields: {ConfigMap/app/web: {/data/v: two}}}

  - kustomization: {name: egg, spec: {path: ./egg, sourceRef: {kind: GitRepository, name: web}, dependsOn: [{name: hen}]}}
  - kustomization: {name: hen, spec: {path: ./hen, sourceRef: {kind: GitRepository, name: web}, dependsOn: [{name: egg}]}}
  - commit: {web/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: app}, data: {v: three}}"}
  - run: {command: [flux, reconcile, source, git, web]}
  - expect: {id: bystander-updated, fields: {ConfigMap/app/web: {/data/v: three}}}
