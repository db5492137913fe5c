format: 2
title: Ignored paths may overlap, and an ignored field that was deleted by hand does not get git's value back
tags: [api, drift]
needs: {kustomize: ">=1.9.0"}
known:
  - fails: [deleted-through-an-update]
    why: The missing live value is copied into the apply as null, so the key of a ConfigMap comes back empty.
  - fails: [deleted-below-an-ignored-map]
    why: The live map is copied into the apply first, and replacing the key that it lacks then fails the reconcile.
defence: Take a field out of git before deleting it by hand, and list no path below another.
namespaces: [app]
steps:
  - commit:
      all.yaml: |
        apiVersion: v1
        kind: List
        items:
          - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: parent-first-patched}, data: {a: git, b: git}}
          - {<<: *map, metadata: {name: parent-first-applied}}
          - {<<: *map, metadata: {name: child-first-patched}}
          - {<<: *map, metadata: {name: child-first-applied}}
          - {<<: *map, metadata: {name: twice-applied}}
          - {<<: *map, metadata: {name: deleted-key}}
          - {<<: *map, metadata: {name: deleted-map}}
  - kustomization:
      name: apps
      spec: &spec
        targetNamespace: app
        ignore:
          - {target: {name: parent-first-.*}, paths: [/data, /data/a]}
          - {target: {name: child-first-.*}, paths: [/data/a, /data]}
          - {target: {name: twice-applied}, paths: [/data/a, /data/a]}
          - {target: {name: twice-.*|deleted-key}, paths: [/data/a]}
          - {target: {name: deleted-map}, paths: [/data]}
  - patch: {object: ConfigMap/app/parent-first-patched, merge: {data: {a: hand, b: hand}}}
  - patch: {object: ConfigMap/app/child-first-patched, merge: {data: {a: hand, b: hand}}}
  - patch: {object: ConfigMap/app/deleted-key, merge: {data: {a: null}}}
  - patch: {object: ConfigMap/app/deleted-map, merge: {data: null}}
  - apply:
      fieldManager: operator
      manifests: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: parent-first-applied, namespace: app}, data: {a: hand, b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: child-first-applied, namespace: app}, data: {a: hand, b: hand}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: twice-applied, namespace: app}, data: {a: hand, b: hand}}
  - reconcile: apps
  - expect: &kept
      id: kept
      kustomization: apps
      reason: ReconciliationSucceeded
      fields:
        ConfigMap/app/*-first-*: {/data: {a: hand, b: hand}}
        ConfigMap/app/twice-applied: {/data: {a: hand, b: git}}
        ConfigMap/app/deleted-map: {/data: null}
  - expect: {id: stays-deleted, fields: {ConfigMap/app/deleted-key: {/data: {b: git}}}}

  - kustomization: {name: apps, spec: {<<: *spec, commonMetadata: {labels: {team: common}}}}
  - expect: {<<: *kept, id: kept-through-an-update}
  - expect: {id: deleted-through-an-update, fields: {ConfigMap/app/deleted-key: {/data: {b: git}}}}
  - expect: {id: not-from-git, cel: {object: ConfigMap/app/deleted-key, rule: "!has(self.data.a) || self.data.a != 'git'"}}

  - patch: {object: ConfigMap/app/parent-first-patched, merge: {metadata: {labels: {team: hand}}, data: {a: null}}}
  - reconcile: apps
  - expect: {id: deleted-below-an-ignored-map, kustomization: apps, reason: ReconciliationSucceeded}
  - expect: {id: rest-of-the-map-kept, fields: {ConfigMap/app/parent-first-patched: {/data/b: hand}}}
  - kustomization: {name: apps, spec: {targetNamespace: app}}
  - expect: {id: undone-without-the-rules, fields: {ConfigMap/app/*-first-*: {/data: {a: git, b: git}}, ConfigMap/app/deleted-*: {/data: {a: git, b: git}}}}
