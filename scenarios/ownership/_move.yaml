# One commit moves the ConfigMap `moved` from the Kustomization `a` to `b`. Neither has seen it yet.
format: 2
steps:
  - commit:
      a/README.md: Team A.
      b/README.md: Team B.
      a/moved.yaml: &moved |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: moved, namespace: app}}
  - kustomization: {name: a, spec: {path: ./a}}
  - kustomization: {name: b, spec: {path: ./b}}
  - expect: {id: in-a, kustomization: a, inventory: {is: [ConfigMap/app/moved]}}
  - commit: {a/moved.yaml: null, b/moved.yaml: *moved}
