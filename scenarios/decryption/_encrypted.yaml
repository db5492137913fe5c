# Commits the Secret `db`, encrypted, with these `annotations`.
format: 2
steps:
  - commit:
      db.yaml:
        encrypted: |
          apiVersion: v1
          kind: Secret
          metadata: {name: db, namespace: app, annotations: ((annotations))}
          stringData: {password: plain-password}
