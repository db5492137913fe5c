# Flux has two bindings, and how far it gets depends on which it deletes first. It prunes its quota just before them,
# and while the fault `at-the-quota` holds it there, the weaker one goes by hand.
format: 2
steps:
  - delete: ClusterRoleBinding/crd-controller-flux-system
  - lift: at-the-quota
