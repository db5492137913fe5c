format: 2
title: A CRD whose `caBundle` is a placeholder for an injector is applied without it, and only once
tags: [apply, control]
namespaces: [app]
steps:
  - commit:
      widgets.yaml: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          conversion:
            strategy: Webhook
            webhook:
              conversionReviewVersions: [v1]
              clientConfig: {caBundle: Cg==, service: {name: converter, namespace: app}}
  - kustomization: {name: apps}
  - inject: {name: applied-again, fires: never, api: {verb: apply, object: CustomResourceDefinition/widgets.example.com, delay: 1ms}}
  - reconcile: apps
  - expect:
      id: left-to-the-injector
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {CustomResourceDefinition/widgets.example.com: {/spec/conversion/webhook/clientConfig/caBundle: null}}
