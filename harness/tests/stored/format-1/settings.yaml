format: 1
variables: {CLUSTER_NAME: production}        # for those that are encrypted, or not in git
crds: {Tenant.example.com: Cluster}          # or Namespaced
reclaimPolicies: {nfs: Retain}               # by storage class; `default` is for claims that name none
dataKinds: [Bucket.s3.aws.upbound.io]        # beside the common databases, buckets, Ceph pools and snapshots
