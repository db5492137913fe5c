# Commits the Deployment `web`, whose second container runs this `image`.
format: 2
steps:
  - commit:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          replicas: 0
          revisionHistoryLimit: 1
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - {name: proxy, image: example.invalid/proxy, resources: {limits: {cpu: "1"}}}
                - {name: web, image: ((image)), resources: {limits: {cpu: "1"}}}
