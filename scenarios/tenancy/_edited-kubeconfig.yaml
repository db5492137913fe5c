# The Secret `spoke` holds the lab's kubeconfig, after this `edit` by sed.
format: 2
steps:
  - run:
      command: [sh, -c, 'sed -E "$EDIT" "$KUBECONFIG" | kubectl create secret generic spoke --namespace=flux-system --from-file=value=/dev/stdin']
      env: {EDIT: '((edit))'}
