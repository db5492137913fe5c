# What operators do to data when one of their objects is deleted or updated.
# The first rule that matches an object counts. A kind without a rule gets no verdict.
#
#   kinds        Kind.group, where `*` stands for any characters, dots included.
#   source       Where the behaviour is written down. A link to the CRDs-catalog means that the
#                rule rests on the kinds' schemas.
#   holds        Completes "its operator erases ...". Kinds that hold no data have none.
#   erasedIf     Deleting erases only if one of these conditions holds. Without the key, deleting
#                erases by default. With an empty list, it never does.
#   keptIf       Deleting erases nothing if one of these conditions holds. It outranks erasedIf.
#   updates      Updates that erase data, whatever erasedIf and keptIf say.
#   refuses      Updates that its webhook calls invalid. With `force`, Flux then deletes the object.
#   pvcs         If this field is set, the data is in PVCs that go with the object's Namespace.
#   clusterWide  The rule's cluster-scoped kinds.
#
# A `field` is a JSON pointer, in which `*` stands for any item of a list or value of a map.
# A condition says that the field `is` one of some values, is `set` and not empty, or is a list
# that `lacks` all of some values. It does not hold if the condition under its `unless` does.
# An update says that the field `becomes` one of some values, `loses` a value, or `shrinks`. With
# `unlessKept`, it erases only where deleting would.
#
# What lives only in memory or an emptyDir is not counted as data, nor is what a retention period
# expires. Each rule, condition and update needs an example in operators.examples.yaml.

# Flux
- kinds: [GitRepository.source.toolkit.fluxcd.io, OCIRepository.source.toolkit.fluxcd.io,
          HelmRepository.source.toolkit.fluxcd.io, HelmChart.source.toolkit.fluxcd.io,
          Bucket.source.toolkit.fluxcd.io, ExternalArtifact.source.toolkit.fluxcd.io,
          "*.notification.toolkit.fluxcd.io", "*.image.toolkit.fluxcd.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/source.toolkit.fluxcd.io
- kinds: [Canary.flagger.app, MetricTemplate.flagger.app, AlertProvider.flagger.app]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/flagger.app

# Nodes and scaling
# Karpenter comes before Azure Service Operator, whose wildcard would match AKSNodeClass.
- kinds: [NodePool.karpenter.sh, Provisioner.karpenter.sh, EC2NodeClass.karpenter.k8s.aws,
          AWSNodeTemplate.karpenter.k8s.aws, AKSNodeClass.karpenter.azure.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/karpenter.sh
  clusterWide: [NodePool, Provisioner, EC2NodeClass, AWSNodeTemplate, AKSNodeClass]
- kinds: [ScaledObject.keda.sh, ScaledJob.keda.sh, TriggerAuthentication.keda.sh,
          ClusterTriggerAuthentication.keda.sh, HTTPScaledObject.http.keda.sh]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/keda.sh
  clusterWide: [ClusterTriggerAuthentication]
- kinds: [VerticalPodAutoscaler.autoscaling.k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/autoscaling.k8s.io
- kinds: [Plan.upgrade.cattle.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/upgrade.cattle.io
- kinds: [TalosUpgrade.tuppr.home-operations.com, KubernetesUpgrade.tuppr.home-operations.com,
          ServiceAccount.talos.dev]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/tuppr.home-operations.com
  clusterWide: [TalosUpgrade, KubernetesUpgrade]
- kinds: [NodeFeatureRule.nfd.k8s-sigs.io, NodeFeature.nfd.k8s-sigs.io, NodeFeatureGroup.nfd.k8s-sigs.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/nfd.k8s-sigs.io
  clusterWide: [NodeFeatureRule]
- kinds: ["*DevicePlugin.deviceplugin.intel.com"]
  source: https://github.com/intel/intel-device-plugins-for-kubernetes/blob/HEAD/cmd/operator/README.md
# A RunnerSet has no rule, because it can keep claims.
- kinds: [AutoscalingRunnerSet.actions.github.com, Runner.actions.summerwind.dev,
          RunnerDeployment.actions.summerwind.dev, HorizontalRunnerAutoscaler.actions.summerwind.dev]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/actions.summerwind.dev

# Crossplane
# Compositions, XRDs and packages have no rule, because deleting one can delete what it composed.
- kinds: ["ProviderConfig.*.upbound.io", "ClusterProviderConfig.*.upbound.io",
          "ProviderConfig.*.crossplane.io", "ClusterProviderConfig.*.crossplane.io",
          DeploymentRuntimeConfig.pkg.crossplane.io, ControllerConfig.pkg.crossplane.io,
          ImageConfig.pkg.crossplane.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/pkg.crossplane.io
  clusterWide: [ClusterProviderConfig, DeploymentRuntimeConfig, ControllerConfig, ImageConfig]
- kinds: ["*.iam.aws.upbound.io", "*.iam.aws.m.upbound.io", "Alias.kms.aws.*upbound.io",
          "BucketPolicy.s3.aws.*upbound.io", "BucketPublicAccessBlock.s3.aws.*upbound.io",
          "BucketVersioning.s3.aws.*upbound.io", "BucketLifecycleConfiguration.s3.aws.*upbound.io",
          "BucketServerSideEncryptionConfiguration.s3.aws.*upbound.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/iam.aws.upbound.io
# Namespaced managed resources have no deletionPolicy.
- kinds: ["*.m.upbound.io", "*.m.crossplane.io"]
  source: https://github.com/crossplane/crossplane-runtime/blob/HEAD/pkg/reconciler/managed/policies.go
  holds: the external resource
  keptIf: [{field: /spec/managementPolicies, lacks: [Delete, "*"]}]
# Crossplane ignores Orphan if managementPolicies names Delete outright.
- kinds: ["*.upbound.io", "*.*.*.crossplane.io", Object.kubernetes.crossplane.io, Release.helm.crossplane.io]
  source: https://github.com/crossplane/crossplane-runtime/blob/HEAD/pkg/reconciler/managed/policies.go
  holds: the external resource
  keptIf:
    - {field: /spec/deletionPolicy, is: [Orphan], unless: {field: /spec/managementPolicies/*, is: [Delete]}}
    - {field: /spec/managementPolicies, lacks: [Delete, "*"]}

# AWS Controllers for Kubernetes
- kinds: ["*.iam.services.k8s.aws", FieldExport.services.k8s.aws]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/iam.services.k8s.aws
# The read-only annotation does not count, because it depends on a feature gate.
- kinds: ["*.*.services.k8s.aws"]
  source: https://github.com/aws-controllers-k8s/runtime/blob/HEAD/pkg/runtime/reconciler.go
  holds: the AWS resource
  keptIf: [{field: /metadata/annotations/services.k8s.aws~1deletion-policy, is: [retain]}]

# Azure Service Operator
- kinds: [UserAssignedIdentity.managedidentity.azure.com, FederatedIdentityCredential.managedidentity.azure.com,
          RoleAssignment.authorization.azure.com, FlexibleServersConfiguration.dbforpostgresql.azure.com,
          FlexibleServersFirewallRule.dbforpostgresql.azure.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/managedidentity.azure.com
- kinds: ["*.azure.com"]
  source: https://azure.github.io/azure-service-operator/guide/annotations/
  holds: the Azure resource
  keptIf: [{field: /metadata/annotations/serviceoperator.azure.com~1reconcile-policy, is: [detach-on-delete, skip]}]

# Config Connector
- kinds: [IAMPolicy.iam.cnrm.cloud.google.com, IAMPartialPolicy.iam.cnrm.cloud.google.com,
          IAMPolicyMember.iam.cnrm.cloud.google.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/iam.cnrm.cloud.google.com
- kinds: ["*.cnrm.cloud.google.com"]
  source: https://cloud.google.com/config-connector/docs/reference/annotations
  holds: the Google Cloud resource
  keptIf: [{field: /metadata/annotations/cnrm.cloud.google.com~1deletion-policy, is: [abandon]}]

# tofu-controller
- kinds: [Terraform.infra.contrib.fluxcd.io]
  source: https://github.com/flux-iac/tofu-controller/blob/HEAD/controllers/tf_controller_finalizer.go
  holds: the resources in its state
  erasedIf: [{field: /spec/destroyResourcesOnDeletion, is: [true]}]
  updates: [{field: /spec/destroy, becomes: [true]}]

# Cluster API
- kinds: [MachineHealthCheck.cluster.x-k8s.io, "*Template.infrastructure.cluster.x-k8s.io",
          "*Template.bootstrap.cluster.x-k8s.io", "*Template.controlplane.cluster.x-k8s.io"]
  source: https://github.com/kubernetes-sigs/cluster-api/blob/HEAD/docs/book/src/reference/api/owner-references.md
- kinds: [Cluster.cluster.x-k8s.io, "*Cluster.infrastructure.cluster.x-k8s.io", "*ControlPlane.*.cluster.x-k8s.io"]
  source: https://github.com/kubernetes-sigs/cluster-api/blob/HEAD/docs/book/src/reference/api/owner-references.md
  holds: the workload cluster
- kinds: [MachineDeployment.cluster.x-k8s.io, MachineSet.cluster.x-k8s.io, MachinePool.cluster.x-k8s.io,
          Machine.cluster.x-k8s.io, "*Machine.infrastructure.cluster.x-k8s.io",
          "*MachinePool.infrastructure.cluster.x-k8s.io"]
  source: https://github.com/kubernetes-sigs/cluster-api/blob/HEAD/docs/book/src/tasks/automated-machine-management/machine_deletions.md
  holds: the machines and their local disks

# CloudNativePG
- kinds: [Cluster.postgresql.cnpg.io]
  source: https://github.com/cloudnative-pg/cloudnative-pg/blob/HEAD/pkg/reconciler/persistentvolumeclaim/build.go
  holds: the database's volumes
  refuses: [{field: /spec/storage/size, shrinks: true}]
  pvcs: /spec
- kinds: [Database.postgresql.cnpg.io]
  source: https://github.com/cloudnative-pg/cloudnative-pg/blob/HEAD/docs/src/declarative_database_management.md
  holds: the database
  erasedIf: [{field: /spec/databaseReclaimPolicy, is: [delete]}]
  updates: [{field: /spec/ensure, becomes: [absent]}]
# The Cluster says whether a Backup owns its snapshots, so these two rules assume that it does.
- kinds: [Backup.postgresql.cnpg.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/postgresql.cnpg.io
  holds: the backup's volume snapshots
  erasedIf: [{field: /spec/method, is: [volumeSnapshot]}]
- kinds: [ScheduledBackup.postgresql.cnpg.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/postgresql.cnpg.io
  holds: its backups' volume snapshots
  erasedIf: [{field: /spec/method, is: [volumeSnapshot]}]
  keptIf: [{field: /spec/backupOwnerReference, is: [none, cluster]}]
- kinds: [Pooler.postgresql.cnpg.io, ImageCatalog.postgresql.cnpg.io, ClusterImageCatalog.postgresql.cnpg.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/postgresql.cnpg.io
  clusterWide: [ClusterImageCatalog]
- kinds: [ObjectStore.barmancloud.cnpg.io]
  source: https://github.com/cloudnative-pg/plugin-barman-cloud/blob/HEAD/web/docs/retention.md
  holds: the backups in the bucket
  erasedIf: []

# Other PostgreSQL operators
# Only the operator's own configuration can keep the claims.
- kinds: [postgresql.acid.zalan.do]
  source: https://github.com/zalando/postgres-operator/blob/HEAD/docs/reference/operator_parameters.md
  holds: the database's volumes
  pvcs: /spec
- kinds: [PostgresCluster.postgres-operator.crunchydata.com]
  source: https://access.crunchydata.com/documentation/postgres-operator/latest/tutorials/basic-setup/delete-cluster
  holds: the database's volumes
  pvcs: /spec
# This is the careful reading: the source only shows that a recreated cluster starts empty.
- kinds: [SGCluster.stackgres.io, SGShardedCluster.stackgres.io]
  source: https://gitlab.com/ongresinc/stackgres/-/issues/3240
  holds: the database's volumes
  pvcs: /spec

# Percona
# Older releases spell the finalizers without the prefix.
- kinds: [PerconaPGCluster.pgv2.percona.com]
  source: https://docs.percona.com/percona-operator-for-postgresql/delete.html
  holds: the database's volumes or backups
  erasedIf: [{field: /metadata/finalizers/*, is: [percona.com/delete-pvc, percona.com/delete-backups]}]
  pvcs: /spec
- kinds: [PerconaXtraDBCluster.pxc.percona.com]
  source: https://docs.percona.com/percona-operator-for-mysql/pxc/delete.html
  holds: the database's volumes
  erasedIf: [{field: /metadata/finalizers/*, is: [percona.com/delete-pxc-pvc, delete-pxc-pvc]}]
  pvcs: /spec
- kinds: [PerconaServerMySQL.ps.percona.com]
  source: https://docs.percona.com/percona-operator-for-mysql/ps/delete.html
  holds: the database's volumes
  erasedIf: [{field: /metadata/finalizers/*, is: [percona.com/delete-mysql-pvc, delete-mysql-pvc]}]
  pvcs: /spec
- kinds: [PerconaServerMongoDB.psmdb.percona.com]
  source: https://docs.percona.com/percona-operator-for-mongodb/delete.html
  holds: the database's volumes or oplog backups
  erasedIf:
    - {field: /metadata/finalizers/*, is: [percona.com/delete-psmdb-pvc, delete-psmdb-pvc, percona.com/delete-pitr-chunks]}
  pvcs: /spec
# This is the careful reading: a finalizer decides, and it need not be in the manifest.
- kinds: [PerconaServerMySQLBackup.ps.percona.com, PerconaXtraDBClusterBackup.pxc.percona.com,
          PerconaServerMongoDBBackup.psmdb.percona.com, PerconaPGBackup.pgv2.percona.com]
  source: https://docs.percona.com/percona-operator-for-mysql/latest/backups-delete.html
  holds: the backup

# MariaDB and MySQL
- kinds: [MariaDB.k8s.mariadb.com]
  source: https://github.com/mariadb-operator/mariadb-operator/blob/HEAD/docs/api_reference.md
  holds: the database's volumes
  erasedIf: [{field: /spec/storage/pvcRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec
- kinds: [Database.k8s.mariadb.com]
  source: https://github.com/mariadb-operator/mariadb-operator/blob/HEAD/docs/sql_resources.md
  holds: the database
  keptIf: [{field: /spec/cleanupPolicy, is: [Skip]}]
- kinds: [Backup.k8s.mariadb.com, PhysicalBackup.k8s.mariadb.com]
  source: https://github.com/mariadb-operator/mariadb-operator/tree/HEAD/pkg/builder
  holds: the backups
  erasedIf: []
  pvcs: /spec/storage/persistentVolumeClaim
- kinds: [User.k8s.mariadb.com, Grant.k8s.mariadb.com, Connection.k8s.mariadb.com]
  source: https://github.com/mariadb-operator/mariadb-operator/blob/HEAD/docs/sql_resources.md
- kinds: [InnoDBCluster.mysql.oracle.com]
  source: https://github.com/mysql/mysql-operator/blob/HEAD/mysqloperator/controller/innodbcluster/cluster_objects.py
  holds: the database's volumes
  erasedIf: []
  pvcs: /spec

# MongoDB
- kinds: [MongoDBCommunity.mongodbcommunity.mongodb.com]
  source: https://github.com/mongodb/mongodb-kubernetes-operator/blob/HEAD/pkg/kube/statefulset/statefulset.go
  holds: the database's volumes
  erasedIf: [{field: /spec/statefulSet/spec/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec

# Redis and Dragonfly
- kinds: [Redis.redis.redis.opstreelabs.in, RedisCluster.redis.redis.opstreelabs.in,
          RedisReplication.redis.redis.opstreelabs.in]
  source: https://github.com/OT-CONTAINER-KIT/redis-operator/blob/HEAD/internal/k8sutils/finalizer.go
  holds: the Redis volumes
  erasedIf: [{field: /spec/storage, set: true}]
  keptIf: [{field: /spec/storage/keepAfterDelete, is: [true]}]
  pvcs: /spec/storage
- kinds: [RedisSentinel.redis.redis.opstreelabs.in]
  source: https://github.com/OT-CONTAINER-KIT/redis-operator/blob/HEAD/internal/k8sutils/finalizer.go
- kinds: [RedisFailover.databases.spotahome.com]
  source: https://github.com/spotahome/redis-operator/blob/HEAD/README.md
  holds: the Redis volumes
  erasedIf: [{field: /spec/redis/storage/persistentVolumeClaim, set: true}]
  keptIf: [{field: /spec/redis/storage/keepAfterDeletion, is: [true]}]
  pvcs: /spec/redis/storage/persistentVolumeClaim
- kinds: [Dragonfly.dragonflydb.io]
  source: https://github.com/dragonflydb/dragonfly-operator/blob/HEAD/internal/resources/resources.go
  holds: the snapshots' volumes
  erasedIf: []
  pvcs: /spec/snapshot/persistentVolumeClaimSpec

# ClickHouse
# A claim template's own Retain does not count, because it may cover only some of the volumes.
- kinds: [ClickHouseInstallation.clickhouse.altinity.com, ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/clickhouse.altinity.com
  holds: the database's volumes
  keptIf: [{field: /spec/defaults/storageManagement/reclaimPolicy, is: [Retain]}]
  updates:
    - {field: /spec/configuration/clusters/*/name, loses: true, unlessKept: true}
    - {field: /spec/configuration/clusters/*/layout/shardsCount, shrinks: true, unlessKept: true}
  pvcs: /spec

# Cassandra, ScyllaDB and CockroachDB
# The annotation delete-pvc does not count, because older releases ignore it.
- kinds: [CassandraDatacenter.cassandra.datastax.com]
  source: https://github.com/k8ssandra/cass-operator/blob/HEAD/pkg/reconciliation/reconcile_datacenter.go
  holds: the datacenter's volumes
  pvcs: /spec
- kinds: [K8ssandraCluster.k8ssandra.io]
  source: https://github.com/k8ssandra/k8ssandra-operator/blob/HEAD/controllers/k8ssandra/cleanup.go
  holds: the datacenters' volumes
  updates: [{field: /spec/cassandra/datacenters/*/metadata/name, loses: true}]
  pvcs: /spec
# This is the careful reading: the schema does not say that the claims are kept.
- kinds: [ScyllaCluster.scylla.scylladb.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/scylla.scylladb.com
  holds: the database's volumes
  pvcs: /spec
- kinds: [CrdbCluster.crdb.cockroachlabs.com]
  source: https://github.com/cockroachdb/cockroach-operator/blob/HEAD/README.md
  holds: the database's volumes
  erasedIf: []
  pvcs: /spec

# Strimzi
# Scaling down is not listed, because Strimzi refuses to remove a broker that holds partitions.
- kinds: [KafkaNodePool.kafka.strimzi.io]
  source: https://github.com/strimzi/strimzi-kafka-operator/blob/HEAD/cluster-operator/src/main/java/io/strimzi/operator/cluster/model/PersistentVolumeClaimUtils.java
  holds: the brokers' volumes
  erasedIf:
    - {field: /spec/storage/deleteClaim, is: [true]}
    - {field: /spec/storage/volumes/*/deleteClaim, is: [true]}
  updates: [{field: /spec/storage/volumes/*/id, loses: true, unlessKept: true}]
  pvcs: /spec
- kinds: [Kafka.kafka.strimzi.io]
  source: https://github.com/strimzi/strimzi-kafka-operator/blob/HEAD/cluster-operator/src/main/java/io/strimzi/operator/cluster/model/PersistentVolumeClaimUtils.java
  holds: the cluster's volumes
  erasedIf:
    - {field: /spec/kafka/storage/deleteClaim, is: [true]}
    - {field: /spec/kafka/storage/volumes/*/deleteClaim, is: [true]}
    - {field: /spec/zookeeper/storage/deleteClaim, is: [true]}
  updates: [{field: /spec/kafka/storage/volumes/*/id, loses: true, unlessKept: true}]
  pvcs: /spec
- kinds: [KafkaTopic.kafka.strimzi.io]
  source: https://github.com/strimzi/strimzi-kafka-operator/blob/HEAD/documentation/modules/operators/proc-converting-managed-topics.adoc
  holds: the topic
  keptIf: [{field: /metadata/annotations/strimzi.io~1managed, is: ["false"]}]
- kinds: [KafkaUser.kafka.strimzi.io, KafkaConnect.kafka.strimzi.io, KafkaConnector.kafka.strimzi.io,
          KafkaBridge.kafka.strimzi.io, KafkaMirrorMaker2.kafka.strimzi.io, KafkaRebalance.kafka.strimzi.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kafka.strimzi.io

# RabbitMQ
- kinds: [RabbitmqCluster.rabbitmq.com]
  source: https://github.com/rabbitmq/cluster-operator/blob/HEAD/internal/resource/statefulset.go
  holds: the brokers' volumes
  pvcs: /spec
- kinds: [Queue.rabbitmq.com]
  source: https://github.com/rabbitmq/messaging-topology-operator/blob/HEAD/internal/controller/queue_controller.go
  holds: the queue's messages
  keptIf:
    - {field: /spec/deletionPolicy, is: [retain]}
    - {field: /spec/deleteIfEmpty, is: [true]}
- kinds: [Vhost.rabbitmq.com]
  source: https://github.com/rabbitmq/messaging-topology-operator/blob/HEAD/internal/controller/vhost_controller.go
  holds: the virtual host and its queues
  keptIf: [{field: /spec/deletionPolicy, is: [retain]}]
- kinds: [SuperStream.rabbitmq.com]
  source: https://github.com/rabbitmq/messaging-topology-operator/blob/HEAD/internal/managedresource/superstream_partition.go
  holds: the stream's partitions
- kinds: [Exchange.rabbitmq.com, Binding.rabbitmq.com, User.rabbitmq.com, Permission.rabbitmq.com,
          TopicPermission.rabbitmq.com, Policy.rabbitmq.com, OperatorPolicy.rabbitmq.com,
          Federation.rabbitmq.com, Shovel.rabbitmq.com]
  source: https://github.com/rabbitmq/messaging-topology-operator/tree/HEAD/internal/controller

# NATS JetStream and EMQX
- kinds: [Stream.jetstream.nats.io, KeyValue.jetstream.nats.io, ObjectStore.jetstream.nats.io]
  source: https://github.com/nats-io/nack/blob/HEAD/internal/controller/stream_controller.go
  holds: the stream's contents
  keptIf: [{field: /spec/preventDelete, is: [true]}]
# Any core template counts as having claims, in case a later API version renames the field.
- kinds: [EMQX.apps.emqx.io]
  source: https://github.com/emqx/emqx-operator/blob/HEAD/controllers/apps/v2beta1/add_emqx_core.go
  holds: the core nodes' volumes
  erasedIf: []
  pvcs: /spec/coreTemplate/spec

# Elasticsearch and OpenSearch
# Removing or renaming a node set is not listed, because ECK moves the shards away first.
- kinds: [Elasticsearch.elasticsearch.k8s.elastic.co]
  source: https://elastic.co/guide/en/cloud-on-k8s/current/k8s-volume-claim-templates.html
  holds: the indices' volumes
  keptIf: [{field: /spec/volumeClaimDeletePolicy, is: [DeleteOnScaledownOnly]}]
  pvcs: /spec
- kinds: [Kibana.kibana.k8s.elastic.co, ApmServer.apm.k8s.elastic.co, Beat.beat.k8s.elastic.co]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kibana.k8s.elastic.co
- kinds: [OpenSearchCluster.opensearch.opster.io, OpenSearchCluster.opensearch.org]
  source: https://github.com/opensearch-project/opensearch-k8s-operator/blob/HEAD/docs/userguide/main.md
  holds: the indices' volumes
  erasedIf: []
  pvcs: /spec

# Object storage
# Only some releases of the MinIO operator have reclaimStorage.
- kinds: [Tenant.minio.min.io]
  source: https://github.com/minio/operator/pull/1828
  holds: the tenant's volumes
  erasedIf: [{field: /spec/pools/*/reclaimStorage, is: [true]}]
  pvcs: /spec
# The StorageClass says whether the bucket is retained, so this rule assumes that it is not.
- kinds: [ObjectBucketClaim.objectbucket.io]
  source: https://github.com/kube-object-storage/lib-bucket-provisioner/blob/HEAD/doc/design/object-bucket-lib.md
  holds: the bucket

# Rook Ceph
# Rook holds back a deletion while it sees dependents, but goes on when they are gone.
- kinds: [CephCluster.ceph.rook.io]
  source: https://github.com/rook/rook/blob/HEAD/Documentation/Storage-Configuration/ceph-teardown.md
  holds: the Ceph cluster
- kinds: [CephBlockPool.ceph.rook.io, CephBlockPoolRadosNamespace.ceph.rook.io,
          CephFilesystemSubVolumeGroup.ceph.rook.io]
  source: https://github.com/rook/rook/blob/HEAD/Documentation/Storage-Configuration/ceph-teardown.md
  holds: the volumes in it
- kinds: [CephFilesystem.ceph.rook.io]
  source: https://github.com/rook/rook/blob/HEAD/Documentation/CRDs/Shared-Filesystem/ceph-filesystem-crd.md
  holds: the file system
  keptIf:
    - {field: /spec/preserveFilesystemOnDelete, is: [true]}
    - {field: /spec/preservePoolsOnDelete, is: [true]}
- kinds: [CephObjectStore.ceph.rook.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/ceph.rook.io
  holds: the object store's pools
  keptIf: [{field: /spec/preservePoolsOnDelete, is: [true]}]
# A zone preserves its pools by default.
- kinds: [CephObjectZone.ceph.rook.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/ceph.rook.io
  holds: the zone's pools
  erasedIf: [{field: /spec/preservePoolsOnDelete, is: [false]}]
- kinds: [CephClient.ceph.rook.io, CephNFS.ceph.rook.io, CephRBDMirror.ceph.rook.io,
          CephFilesystemMirror.ceph.rook.io]
  source: https://github.com/rook/rook/blob/HEAD/design/ceph/resource-dependencies.md

# Longhorn, OpenEBS and Piraeus
- kinds: [Volume.longhorn.io, Snapshot.longhorn.io, BackingImage.longhorn.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/longhorn.io
  holds: the stored blocks
- kinds: [Backup.longhorn.io, BackupVolume.longhorn.io]
  source: https://github.com/longhorn/longhorn-manager/blob/HEAD/controller/backup_volume_controller.go
  holds: the backup data in the backup target
- kinds: [RecurringJob.longhorn.io, Setting.longhorn.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/longhorn.io
- kinds: [ZFSVolume.zfs.openebs.io, ZFSSnapshot.zfs.openebs.io]
  source: https://github.com/openebs/zfs-localpv/blob/HEAD/pkg/mgmt/volume/volume.go
  holds: the ZFS dataset
# These two are the careful reading: the volumes depend on them, and nothing says that they survive.
- kinds: [DiskPool.openebs.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/openebs.io
  holds: the pool
- kinds: [LinstorCluster.piraeus.io]
  source: https://github.com/piraeusdatastore/piraeus-operator/blob/HEAD/internal/controller/linstorsatellite_controller.go
  holds: the storage cluster
  clusterWide: [LinstorCluster]

# Volume snapshots
# The bound content says whether the snapshot is retained, so this rule assumes that it is not.
- kinds: [VolumeSnapshot.snapshot.storage.k8s.io, VolumeGroupSnapshot.groupsnapshot.storage.k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/snapshot.storage.k8s.io
  holds: the snapshot
- kinds: [VolumeSnapshotContent.snapshot.storage.k8s.io, VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/snapshot.storage.k8s.io
  holds: the snapshot
  keptIf: [{field: /spec/deletionPolicy, is: [Retain]}]
  clusterWide: [VolumeSnapshotContent, VolumeGroupSnapshotContent]
- kinds: [VolumeSnapshotClass.snapshot.storage.k8s.io, VolumeGroupSnapshotClass.groupsnapshot.storage.k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/snapshot.storage.k8s.io
  clusterWide: [VolumeSnapshotClass, VolumeGroupSnapshotClass]

# Backups
- kinds: [ReplicationSource.volsync.backube]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/volsync.backube
# A destination owns the claim that it provisions. That claim is only a staging copy when it is
# filled from a repository and then snapshotted.
- kinds: [ReplicationDestination.volsync.backube]
  source: https://github.com/backube/volsync/blob/HEAD/docs/usage/inc_dst_opts.rst
  holds: the volume that it provisioned
  erasedIf:
    - {field: /spec/*/copyMethod, is: [Direct, None]}
    - {field: /spec/rsync, set: true}
    - {field: /spec/rsyncTLS, set: true}
  keptIf: [{field: /spec/*/destinationPVC, set: true}]
- kinds: [Backup.velero.io]
  source: https://docs.okd.io/4.11/backup_and_restore/application_backup_and_restore/backing_up_and_restoring/oadp-deleting-backups-doc.html
  holds: the backup
  erasedIf: []
- kinds: [Schedule.velero.io, BackupStorageLocation.velero.io, VolumeSnapshotLocation.velero.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/velero.io
- kinds: [Schedule.k8up.io, Backup.k8up.io, Check.k8up.io, Archive.k8up.io, PreBackupPod.k8up.io, PodConfig.k8up.io]
  source: https://github.com/k8up-io/k8up/tree/HEAD/operator

# KubeVirt and CDI
# Dropping a template is the careful reading: the schema ties each disk to the machine's life.
- kinds: [VirtualMachine.kubevirt.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kubevirt.io
  holds: the machine's disks
  erasedIf: [{field: /spec/dataVolumeTemplates, set: true}]
  updates: [{field: /spec/dataVolumeTemplates/*/metadata/name, loses: true}]
  pvcs: /spec/dataVolumeTemplates
- kinds: [DataVolume.cdi.kubevirt.io]
  source: https://github.com/kubevirt/containerized-data-importer/blob/HEAD/doc/datavolumes.md
  holds: the disk
  pvcs: /spec
- kinds: [KubeVirt.kubevirt.io, CDI.cdi.kubevirt.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/cdi.kubevirt.io
  holds: the virtual machines' disks
  keptIf: [{field: /spec/uninstallStrategy, is: [BlockUninstallIfWorkloadsExist]}]
  clusterWide: [CDI]
- kinds: ["*.instancetype.kubevirt.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/instancetype.kubevirt.io
  clusterWide: [VirtualMachineClusterInstancetype, VirtualMachineClusterPreference]

# Prometheus operator
- kinds: [Prometheus.monitoring.coreos.com, PrometheusAgent.monitoring.coreos.com,
          Alertmanager.monitoring.coreos.com, ThanosRuler.monitoring.coreos.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/monitoring.coreos.com
  holds: its volumes
  erasedIf: [{field: /spec/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec/storage/volumeClaimTemplate
- kinds: [ServiceMonitor.monitoring.coreos.com, PodMonitor.monitoring.coreos.com, Probe.monitoring.coreos.com,
          ScrapeConfig.monitoring.coreos.com, PrometheusRule.monitoring.coreos.com,
          AlertmanagerConfig.monitoring.coreos.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/monitoring.coreos.com

# VictoriaMetrics
- kinds: [VMSingle.operator.victoriametrics.com]
  source: https://github.com/VictoriaMetrics/operator/blob/HEAD/internal/controller/operator/factory/finalize/vmsingle.go
  holds: the metrics' volume
  erasedIf: [{field: /spec/removePvcAfterDelete, is: [true]}]
  pvcs: /spec/storage
# Unlike VMSingle, these own their claim.
- kinds: [VLSingle.operator.victoriametrics.com, VTSingle.operator.victoriametrics.com]
  source: https://github.com/VictoriaMetrics/operator/blob/HEAD/internal/controller/operator/factory/finalize/vlsingle.go
  holds: its volume
  erasedIf: [{field: /spec/storage, set: true}]
  pvcs: /spec/storage
- kinds: [VMCluster.operator.victoriametrics.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/operator.victoriametrics.com
  holds: the metrics' volumes
  erasedIf: [{field: /spec/vmstorage/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec/vmstorage/storage
- kinds: [VLCluster.operator.victoriametrics.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/operator.victoriametrics.com
  holds: the logs' volumes
  erasedIf: [{field: /spec/vlstorage/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec/vlstorage/storage
- kinds: [VMAlertmanager.operator.victoriametrics.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/operator.victoriametrics.com
  holds: the silences' volumes
  erasedIf: [{field: /spec/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec/storage
- kinds: [VMAgent.operator.victoriametrics.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/operator.victoriametrics.com
  holds: the unsent samples
  erasedIf: [{field: /spec/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec/statefulStorage
- kinds: ["VM*Scrape.operator.victoriametrics.com", VMScrapeConfig.operator.victoriametrics.com,
          VMProbe.operator.victoriametrics.com, VMRule.operator.victoriametrics.com,
          VMAlert.operator.victoriametrics.com, VMAlertmanagerConfig.operator.victoriametrics.com,
          VMAuth.operator.victoriametrics.com, VMUser.operator.victoriametrics.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/operator.victoriametrics.com

# Grafana operator
- kinds: [Grafana.grafana.integreatly.org]
  source: https://github.com/grafana/grafana-operator/blob/HEAD/controllers/reconcilers/grafana/pvc_reconciler.go
  holds: Grafana's volume
  erasedIf: [{field: /spec/persistentVolumeClaim, set: true}]
  pvcs: /spec/persistentVolumeClaim
- kinds: [GrafanaFolder.grafana.integreatly.org]
  source: https://github.com/grafana/grafana-operator/blob/HEAD/controllers/folder_controller.go
  holds: the folder and whatever was saved in it
- kinds: [GrafanaDashboard.grafana.integreatly.org, GrafanaDatasource.grafana.integreatly.org,
          GrafanaAlertRuleGroup.grafana.integreatly.org, GrafanaContactPoint.grafana.integreatly.org,
          "GrafanaNotification*.grafana.integreatly.org", GrafanaMuteTiming.grafana.integreatly.org,
          GrafanaLibraryPanel.grafana.integreatly.org, GrafanaServiceAccount.grafana.integreatly.org]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/grafana.integreatly.org

# Other observability
- kinds: [OpenTelemetryCollector.opentelemetry.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/opentelemetry.io
  holds: the collector's volumes
  erasedIf: [{field: /spec/persistentVolumeClaimRetentionPolicy/whenDeleted, is: [Delete]}]
  pvcs: /spec/volumeClaimTemplates
- kinds: [Instrumentation.opentelemetry.io, TargetAllocator.opentelemetry.io, OpAMPBridge.opentelemetry.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/opentelemetry.io
- kinds: [ServiceLevelObjective.pyrra.dev, PrometheusServiceLevel.sloth.slok.dev]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/pyrra.dev
- kinds: [Silence.observability.giantswarm.io]
  source: https://github.com/giantswarm/silence-operator/blob/HEAD/api/v1alpha2/silence_types.go
# Its claims only buffer what is sent to Dynatrace.
- kinds: [DynaKube.dynatrace.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/dynatrace.com

# External Secrets
# A generated password or key has no copy in a provider, so it goes with the Secret.
- kinds: [ExternalSecret.external-secrets.io]
  source: https://github.com/external-secrets/external-secrets/blob/HEAD/docs/guides/ownership-deletion-policy.md
  holds: the generated secret
  erasedIf: [{field: /spec/dataFrom/*/sourceRef/generatorRef/kind, is: [Password, SSHKey, UUID, ClusterGenerator]}]
  keptIf: [{field: /spec/target/creationPolicy, is: [Orphan, Merge, None]}]
- kinds: [ClusterExternalSecret.external-secrets.io]
  source: https://github.com/external-secrets/external-secrets/blob/HEAD/docs/guides/ownership-deletion-policy.md
  holds: the generated secrets
  erasedIf:
    - {field: /spec/externalSecretSpec/dataFrom/*/sourceRef/generatorRef/kind, is: [Password, SSHKey, UUID, ClusterGenerator]}
  keptIf: [{field: /spec/externalSecretSpec/target/creationPolicy, is: [Orphan, Merge, None]}]
  clusterWide: [ClusterExternalSecret]
- kinds: [PushSecret.external-secrets.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/external-secrets.io
  holds: the secret in the provider
  erasedIf: [{field: /spec/deletionPolicy, is: [Delete]}]
  updates: [{field: /spec/data/*/match/remoteRef/remoteKey, loses: true, unlessKept: true}]
- kinds: [ClusterPushSecret.external-secrets.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/external-secrets.io
  holds: the secret in the provider
  erasedIf: [{field: /spec/pushSecretSpec/deletionPolicy, is: [Delete]}]
  updates: [{field: /spec/pushSecretSpec/data/*/match/remoteRef/remoteKey, loses: true, unlessKept: true}]
  clusterWide: [ClusterPushSecret]
- kinds: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io,
          Password.generators.external-secrets.io, SSHKey.generators.external-secrets.io,
          UUID.generators.external-secrets.io, "*Token.generators.external-secrets.io",
          Webhook.generators.external-secrets.io, VaultDynamicSecret.generators.external-secrets.io,
          Fake.generators.external-secrets.io, ClusterGenerator.generators.external-secrets.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/generators.external-secrets.io
  clusterWide: [ClusterSecretStore, ClusterGenerator]

# Other secrets, certificates and identities
- kinds: [SealedSecret.bitnami.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/bitnami.com
- kinds: [SecretProviderClass.secrets-store.csi.x-k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/secrets-store.csi.x-k8s.io
- kinds: [OnePasswordItem.onepassword.com, DopplerSecret.secrets.doppler.com, InfisicalSecret.secrets.infisical.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/onepassword.com
- kinds: [VaultStaticSecret.secrets.hashicorp.com, VaultDynamicSecret.secrets.hashicorp.com,
          VaultPKISecret.secrets.hashicorp.com, VaultAuth.secrets.hashicorp.com,
          VaultAuthGlobal.secrets.hashicorp.com, VaultConnection.secrets.hashicorp.com,
          SecretTransformation.secrets.hashicorp.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/secrets.hashicorp.com
- kinds: [Certificate.cert-manager.io, CertificateRequest.cert-manager.io, Issuer.cert-manager.io,
          ClusterIssuer.cert-manager.io, Bundle.trust.cert-manager.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/cert-manager.io
  clusterWide: [ClusterIssuer, Bundle]
- kinds: [AzureIdentity.aadpodidentity.k8s.io, AzureIdentityBinding.aadpodidentity.k8s.io,
          AzurePodIdentityException.aadpodidentity.k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/aadpodidentity.k8s.io
# Keycloak keeps its realms in a database that the operator does not manage.
- kinds: [Keycloak.k8s.keycloak.org, KeycloakRealmImport.k8s.keycloak.org]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/k8s.keycloak.org

# Gateways and ingress
- kinds: ["*.gateway.networking.k8s.io", "*.gateway.networking.x-k8s.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/gateway.networking.k8s.io
  clusterWide: [GatewayClass]
- kinds: ["*.gateway.envoyproxy.io", "*.aigateway.envoyproxy.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/gateway.envoyproxy.io
- kinds: ["*.traefik.io", "*.traefik.containo.us"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/traefik.io
- kinds: [HTTPProxy.projectcontour.io, TLSCertificateDelegation.projectcontour.io, VirtualServer.k8s.nginx.org,
          VirtualServerRoute.k8s.nginx.org, TransportServer.k8s.nginx.org, Policy.k8s.nginx.org]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/k8s.nginx.org
- kinds: [TargetGroupBinding.elbv2.k8s.aws, IngressClassParams.elbv2.k8s.aws, BackendConfig.cloud.google.com,
          FrontendConfig.networking.gke.io, ManagedCertificate.networking.gke.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/elbv2.k8s.aws
  clusterWide: [IngressClassParams]
- kinds: [DNSEndpoint.externaldns.k8s.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/externaldns.k8s.io

# Meshes and networks
- kinds: ["*.networking.istio.io", "*.security.istio.io", "*.telemetry.istio.io", "*.extensions.istio.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/networking.istio.io
- kinds: [ServiceProfile.linkerd.io, "*.policy.linkerd.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/policy.linkerd.io
- kinds: ["Cilium*.cilium.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/cilium.io
  clusterWide: [CiliumClusterwideNetworkPolicy, CiliumClusterwideEnvoyConfig, CiliumCIDRGroup,
                CiliumEgressGatewayPolicy, CiliumL2AnnouncementPolicy, CiliumLoadBalancerIPPool, CiliumPodIPPool,
                CiliumBGPAdvertisement, CiliumBGPClusterConfig, CiliumBGPPeerConfig, CiliumBGPPeeringPolicy,
                CiliumBGPNodeConfigOverride]
- kinds: ["*.projectcalico.org"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/projectcalico.org
  clusterWide: [GlobalNetworkPolicy, GlobalNetworkSet, HostEndpoint, IPPool, IPReservation, BGPConfiguration,
                BGPFilter, BGPPeer, FelixConfiguration, KubeControllersConfiguration, Tier]
- kinds: ["*.metallb.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/metallb.io
- kinds: [NetworkAttachmentDefinition.k8s.cni.cncf.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/k8s.cni.cncf.io
# A Recorder has no rule, because it stores recordings.
- kinds: [Connector.tailscale.com, ProxyClass.tailscale.com, ProxyGroup.tailscale.com, DNSConfig.tailscale.com]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/tailscale.com
  clusterWide: [Connector, ProxyClass, ProxyGroup, DNSConfig]

# Policies
# A synchronized rule can generate any kind, claims and Namespaces included. risks.yaml has
# the policies that delete or refuse objects.
- kinds: [ClusterPolicy.kyverno.io, Policy.kyverno.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kyverno.io
  holds: the objects that it generated
  erasedIf: [{field: /spec/rules/*/generate/synchronize, is: [true]}]
  clusterWide: [ClusterPolicy]
- kinds: [PolicyException.kyverno.io, PolicyException.policies.kyverno.io, "*ValidatingPolicy.policies.kyverno.io",
          "*MutatingPolicy.policies.kyverno.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/policies.kyverno.io
  clusterWide: [ValidatingPolicy, ImageValidatingPolicy, MutatingPolicy]
- kinds: [ConstraintTemplate.templates.gatekeeper.sh, "*.constraints.gatekeeper.sh", "*.mutations.gatekeeper.sh",
          Config.config.gatekeeper.sh, ExpansionTemplate.expansion.gatekeeper.sh]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/templates.gatekeeper.sh
  clusterWide: [ConstraintTemplate, Assign, AssignMetadata, AssignImage, ModifySet, ExpansionTemplate]
