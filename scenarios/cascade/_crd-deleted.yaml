# A person deletes the CRD of a Widget that `apps` tracks.
format: 2
steps:
  - use: {file: ../_shared/widgets.yaml, with: {annotations: {}}}
  - commit:
      apps/README.md: The apps.
      apps/widget.yaml: |
        {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: app}}
  - run: {command: [kubectl, apply, --filename, crds/widgets.yaml]}
  - kustomization: {name: apps, spec: {path: ./apps}}
  - delete: CustomResourceDefinition/widgets.example.com
  - expect: {id: still-tracked, kustomization: apps, inventory: {is: [Widget/app/w]}, gone: [Widget/app/w]}
