format: 2
title: A CRD whose `caBundle` is a placeholder for an injector is applied without it, and only once, while a real certificate is kept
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
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gadgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Gadget, plural: gadgets}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          conversion:
            strategy: Webhook
            webhook:
              conversionReviewVersions: [v1]
              clientConfig:
                service: {name: converter, namespace: app}
                caBundle: to-be-injected
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gizmos.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Gizmo, plural: gizmos}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          conversion:
            strategy: Webhook
            webhook:
              conversionReviewVersions: [v1]
              clientConfig:
                service: {name: converter, namespace: app}
                caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJPakNCN2FBREFnRUNBaFFLU0FoT1FHVjcyZUpNa0lYK2p4dFJ1MEk0VVRBRkJnTXJaWEF3RWpFUU1BNEcKQTFVRUF3d0haWGhoYlhCc1pUQWdGdzB5TmpFeU16RXdOekl5TlRaYUdBOHlNVEkyTVRJd056QTNNakkxTmxvdwpFakVRTUE0R0ExVUVBd3dIWlhoaGJYQnNaVEFxTUFVR0F5dGxjQU1oQUtWYU5iSUN4NVFqRklTN0pMeWk3cVZkCksxU090TCtKMzFlOHFQUWVxVEFjbzFNd1VUQWRCZ05WSFE0RUZnUVVUNW1RNHpSbEo1dXFxaGtpam5RaFhYbjIKcExFd0h3WURWUjBqQkJnd0ZvQVVUNW1RNHpSbEo1dXFxaGtpam5RaFhYbjJwTEV3RHdZRFZSMFRBUUgvQkFVdwpBd0VCL3pBRkJnTXJaWEFEUVFEZWs3Q2JlaVJ4Q0tuSlUxeVR3bkxYZHMwaDg5eXNwRlY4L1BBU2I3T1poNjhBCm80VGlSTTkxSGMxSG8ra2IwRGtuVzdYcmIrWVZ5U09RaTN4dlg1d08KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  - kustomization: {name: apps}
  - inject: {name: applied-again, fires: never, api: {verb: apply, object: CustomResourceDefinition/widgets.example.com, delay: 1ms}}
  - reconcile: apps
  - expect:
      id: left-to-the-injector
      kustomization: apps
      reason: ReconciliationSucceeded
      fields: {CustomResourceDefinition/widgets.example.com: {/spec/conversion/webhook/clientConfig/caBundle: null}}
  - expect: {id: not-base64-either, fields: {CustomResourceDefinition/gadgets.example.com: {/spec/conversion/webhook/clientConfig/caBundle: null}}}
  - expect: {id: certificate-kept, cel: {object: CustomResourceDefinition/gizmos.example.com, rule: has(self.spec.conversion.webhook.clientConfig.caBundle)}}
