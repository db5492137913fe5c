# The standard layout, with data in the volume.
format: 2
steps:
  - use:
      file: _layout.yaml
      with:
        class: ((class))
        namespace-annotations: ((namespace-annotations))
        claim-annotations: ((claim-annotations))
  - plant: PersistentVolumeClaim/app/data
