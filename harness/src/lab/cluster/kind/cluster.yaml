# One node, with no elections and no waiting for the disk.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  # Without an apiVersion, kind fits it to the kubeadm of the node image.
  - |
    kind: ClusterConfiguration
    etcd: {local: {extraArgs: {unsafe-no-fsync: "true"}}}
    scheduler: {extraArgs: {leader-elect: "false"}}
    controllerManager:
      extraArgs: {leader-elect: "false", kube-api-qps: "500", kube-api-burst: "500", pvclaimbinder-sync-period: 1s}
