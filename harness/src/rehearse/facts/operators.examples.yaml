# Examples for operators.yaml, which a unit test runs. Each gives the fields of an object that is
# `deleted`, or updated `from` and `to` and perhaps `forced`, and says whether that `erases` data.

# Flux, nodes and scaling
- {kind: Bucket.source.toolkit.fluxcd.io, deleted: {spec: {bucketName: manifests}}, erases: false}
- {kind: Alert.notification.toolkit.fluxcd.io, deleted: {}, erases: false}
- {kind: Canary.flagger.app, deleted: {}, erases: false}
- {kind: NodePool.karpenter.sh, deleted: {}, erases: false}
- {kind: AKSNodeClass.karpenter.azure.com, deleted: {}, erases: false}
- {kind: ScaledObject.keda.sh, deleted: {}, erases: false}
- {kind: VerticalPodAutoscaler.autoscaling.k8s.io, deleted: {}, erases: false}
- {kind: Plan.upgrade.cattle.io, deleted: {}, erases: false}
- {kind: TalosUpgrade.tuppr.home-operations.com, deleted: {}, erases: false}
- {kind: NodeFeatureRule.nfd.k8s-sigs.io, deleted: {}, erases: false}
- {kind: GpuDevicePlugin.deviceplugin.intel.com, deleted: {}, erases: false}
- {kind: RunnerDeployment.actions.summerwind.dev, deleted: {}, erases: false}

# Crossplane
- {kind: ProviderConfig.aws.upbound.io, deleted: {}, erases: false}
- {kind: ClusterProviderConfig.aws.m.upbound.io, deleted: {}, erases: false}
- {kind: ProviderConfig.helm.m.crossplane.io, deleted: {}, erases: false}
- {kind: Role.iam.aws.m.upbound.io, deleted: {}, erases: false}
- {kind: BucketPublicAccessBlock.s3.aws.upbound.io, deleted: {}, erases: false}
- {kind: BucketPublicAccessBlock.s3.aws.m.upbound.io, deleted: {}, erases: false}
- {kind: Bucket.s3.aws.m.upbound.io, deleted: {spec: {forProvider: {region: eu-west-3}}}, erases: true}
- {kind: Key.kms.aws.m.upbound.io, deleted: {spec: {managementPolicies: ["*"]}}, erases: true}
- {kind: Bucket.s3.aws.m.upbound.io, deleted: {spec: {managementPolicies: [Observe, Create, Update, LateInitialize]}}, erases: false}
- {kind: Bucket.s3.aws.upbound.io, deleted: {spec: {deletionPolicy: Delete}}, erases: true}
- {kind: Bucket.s3.aws.upbound.io, deleted: {spec: {deletionPolicy: Orphan}}, erases: false}
- {kind: Bucket.s3.aws.upbound.io, deleted: {spec: {deletionPolicy: Orphan, managementPolicies: [Observe, Delete]}}, erases: true}
- {kind: Instance.rds.aws.upbound.io, deleted: {spec: {managementPolicies: [Observe]}}, erases: false}
- {kind: Instance.rds.aws.upbound.io, deleted: {spec: {managementPolicies: [Observe, Delete]}}, erases: true}
- {kind: Database.postgresql.sql.crossplane.io, deleted: {}, erases: true}
- {kind: Release.helm.crossplane.io, deleted: {}, erases: true}

# Other cloud resources
- {kind: Role.iam.services.k8s.aws, deleted: {}, erases: false}
- {kind: Bucket.s3.services.k8s.aws, deleted: {spec: {name: uploads}}, erases: true}
- {kind: Bucket.s3.services.k8s.aws, deleted: {metadata: {annotations: {services.k8s.aws/deletion-policy: retain}}}, erases: false}
- {kind: UserAssignedIdentity.managedidentity.azure.com, deleted: {}, erases: false}
- {kind: ResourceGroup.resources.azure.com, deleted: {spec: {location: uksouth}}, erases: true}
- {kind: FlexibleServer.dbforpostgresql.azure.com, deleted: {metadata: {annotations: {serviceoperator.azure.com/reconcile-policy: detach-on-delete}}}, erases: false}
- {kind: IAMPolicyMember.iam.cnrm.cloud.google.com, deleted: {}, erases: false}
- {kind: SQLInstance.sql.cnrm.cloud.google.com, deleted: {}, erases: true}
- {kind: SQLInstance.sql.cnrm.cloud.google.com, deleted: {metadata: {annotations: {cnrm.cloud.google.com/deletion-policy: abandon}}}, erases: false}
- {kind: Terraform.infra.contrib.fluxcd.io, deleted: {spec: {approvePlan: auto}}, erases: false}
- {kind: Terraform.infra.contrib.fluxcd.io, deleted: {spec: {destroyResourcesOnDeletion: true}}, erases: true}
- {kind: Terraform.infra.contrib.fluxcd.io, from: {spec: {approvePlan: auto}}, to: {spec: {approvePlan: auto, destroy: true}}, erases: true}
- {kind: AWSMachineTemplate.infrastructure.cluster.x-k8s.io, deleted: {}, erases: false}
- {kind: Cluster.cluster.x-k8s.io, deleted: {}, erases: true}
- {kind: KubeadmControlPlane.controlplane.cluster.x-k8s.io, deleted: {}, erases: true}
- {kind: MachineDeployment.cluster.x-k8s.io, deleted: {spec: {replicas: 3}}, erases: true}

# PostgreSQL
- {kind: Cluster.postgresql.cnpg.io, deleted: {spec: {instances: 3, storage: {size: 10Gi}}}, erases: true}
- {kind: Cluster.postgresql.cnpg.io, from: {spec: {instances: 3}}, to: {spec: {instances: 2}}, erases: false}
- {kind: Cluster.postgresql.cnpg.io, from: {spec: {storage: {size: 1Ti}}}, to: {spec: {storage: {size: 900Gi}}}, forced: true, erases: true}
- {kind: Database.postgresql.cnpg.io, deleted: {spec: {name: app}}, erases: false}
- {kind: Database.postgresql.cnpg.io, deleted: {spec: {databaseReclaimPolicy: delete}}, erases: true}
- {kind: Database.postgresql.cnpg.io, from: {spec: {ensure: present}}, to: {spec: {ensure: absent}}, erases: true}
- {kind: Database.postgresql.cnpg.io, from: {spec: {ensure: absent, owner: app}}, to: {spec: {ensure: absent, owner: web}}, erases: false}
- {kind: Backup.postgresql.cnpg.io, deleted: {spec: {method: plugin}}, erases: false}
- {kind: Backup.postgresql.cnpg.io, deleted: {spec: {method: volumeSnapshot}}, erases: true}
- {kind: ScheduledBackup.postgresql.cnpg.io, deleted: {spec: {backupOwnerReference: self}}, erases: false}
- {kind: ScheduledBackup.postgresql.cnpg.io, deleted: {spec: {method: volumeSnapshot, backupOwnerReference: self}}, erases: true}
- {kind: ScheduledBackup.postgresql.cnpg.io, deleted: {spec: {method: volumeSnapshot, backupOwnerReference: cluster}}, erases: false}
- {kind: Pooler.postgresql.cnpg.io, deleted: {}, erases: false}
- {kind: ObjectStore.barmancloud.cnpg.io, deleted: {spec: {retentionPolicy: 30d}}, erases: false}
- {kind: postgresql.acid.zalan.do, deleted: {spec: {volume: {size: 10Gi}}}, erases: true}
- {kind: PostgresCluster.postgres-operator.crunchydata.com, deleted: {}, erases: true}
- {kind: SGCluster.stackgres.io, deleted: {}, erases: true}

# Percona
- {kind: PerconaPGCluster.pgv2.percona.com, deleted: {}, erases: false}
- {kind: PerconaPGCluster.pgv2.percona.com, deleted: {metadata: {finalizers: [percona.com/delete-ssl, percona.com/delete-pvc]}}, erases: true}
- {kind: PerconaXtraDBCluster.pxc.percona.com, deleted: {metadata: {finalizers: [percona.com/delete-pxc-pods-in-order]}}, erases: false}
- {kind: PerconaXtraDBCluster.pxc.percona.com, deleted: {metadata: {finalizers: [percona.com/delete-pxc-pvc]}}, erases: true}
- {kind: PerconaServerMySQL.ps.percona.com, deleted: {}, erases: false}
- {kind: PerconaServerMySQL.ps.percona.com, deleted: {metadata: {finalizers: [percona.com/delete-mysql-pvc]}}, erases: true}
- {kind: PerconaServerMongoDB.psmdb.percona.com, deleted: {metadata: {finalizers: [percona.com/delete-psmdb-pods-in-order]}}, erases: false}
- {kind: PerconaServerMongoDB.psmdb.percona.com, deleted: {metadata: {finalizers: [delete-psmdb-pvc]}}, erases: true}
- {kind: PerconaServerMySQLBackup.ps.percona.com, deleted: {metadata: {finalizers: [percona.com/delete-backup]}}, erases: true}

# Other databases
- {kind: MariaDB.k8s.mariadb.com, deleted: {spec: {storage: {size: 1Gi}}}, erases: false}
- {kind: MariaDB.k8s.mariadb.com, deleted: {spec: {storage: {size: 1Gi, pvcRetentionPolicy: {whenDeleted: Delete}}}}, erases: true}
- {kind: Database.k8s.mariadb.com, deleted: {spec: {mariaDbRef: {name: mariadb}}}, erases: true}
- {kind: Database.k8s.mariadb.com, deleted: {spec: {cleanupPolicy: Skip}}, erases: false}
- {kind: Backup.k8s.mariadb.com, deleted: {spec: {storage: {persistentVolumeClaim: {accessModes: [ReadWriteOnce]}}}}, erases: false}
- {kind: Grant.k8s.mariadb.com, deleted: {}, erases: false}
- {kind: InnoDBCluster.mysql.oracle.com, deleted: {spec: {instances: 3}}, erases: false}
- {kind: MongoDBCommunity.mongodbcommunity.mongodb.com, deleted: {spec: {members: 3}}, erases: false}
- {kind: MongoDBCommunity.mongodbcommunity.mongodb.com, deleted: {spec: {statefulSet: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}}, erases: true}
- {kind: Redis.redis.redis.opstreelabs.in, deleted: {}, erases: false}
- {kind: Redis.redis.redis.opstreelabs.in, deleted: {spec: {storage: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce]}}}}}, erases: true}
- {kind: RedisCluster.redis.redis.opstreelabs.in, deleted: {spec: {storage: {keepAfterDelete: true, volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce]}}}}}, erases: false}
- {kind: RedisSentinel.redis.redis.opstreelabs.in, deleted: {}, erases: false}
- {kind: RedisFailover.databases.spotahome.com, deleted: {spec: {redis: {replicas: 3}}}, erases: false}
- {kind: RedisFailover.databases.spotahome.com, deleted: {spec: {redis: {storage: {persistentVolumeClaim: {metadata: {name: data}}}}}}, erases: true}
- {kind: RedisFailover.databases.spotahome.com, deleted: {spec: {redis: {storage: {keepAfterDeletion: true, persistentVolumeClaim: {metadata: {name: data}}}}}}, erases: false}
- {kind: Dragonfly.dragonflydb.io, deleted: {spec: {snapshot: {persistentVolumeClaimSpec: {accessModes: [ReadWriteOnce]}}}}, erases: false}
- {kind: ClickHouseInstallation.clickhouse.altinity.com, deleted: {}, erases: true}
- {kind: ClickHouseInstallation.clickhouse.altinity.com, deleted: {spec: {defaults: {storageManagement: {reclaimPolicy: Retain}}}}, erases: false}
- {kind: ClickHouseInstallation.clickhouse.altinity.com, from: {spec: {configuration: {clusters: [{name: main}]}}}, to: {spec: {configuration: {clusters: [{name: events}]}}}, erases: true}
- {kind: ClickHouseInstallation.clickhouse.altinity.com, from: {spec: {configuration: {clusters: [{name: main, layout: {shardsCount: 3}}]}}}, to: {spec: {configuration: {clusters: [{name: main, layout: {shardsCount: 2}}]}}}, erases: true}
- {kind: ClickHouseInstallation.clickhouse.altinity.com, from: {spec: {configuration: {clusters: [{name: main, layout: {shardsCount: 2}}]}}}, to: {spec: {configuration: {clusters: [{name: main, layout: {shardsCount: 3}}]}}}, erases: false}
- {kind: CassandraDatacenter.cassandra.datastax.com, deleted: {spec: {size: 3}}, erases: true}
- {kind: K8ssandraCluster.k8ssandra.io, deleted: {}, erases: true}
- {kind: K8ssandraCluster.k8ssandra.io, from: {spec: {cassandra: {datacenters: [{metadata: {name: dc1}}, {metadata: {name: dc2}}]}}}, to: {spec: {cassandra: {datacenters: [{metadata: {name: dc1}}]}}}, erases: true}
- {kind: ScyllaCluster.scylla.scylladb.com, deleted: {}, erases: true}
- {kind: CrdbCluster.crdb.cockroachlabs.com, deleted: {spec: {nodes: 3}}, erases: false}

# Messaging
- {kind: KafkaNodePool.kafka.strimzi.io, deleted: {spec: {storage: {type: persistent-claim, deleteClaim: false}}}, erases: false}
- {kind: KafkaNodePool.kafka.strimzi.io, deleted: {spec: {storage: {type: persistent-claim, deleteClaim: true}}}, erases: true}
- {kind: KafkaNodePool.kafka.strimzi.io, deleted: {spec: {storage: {type: jbod, volumes: [{id: 0, deleteClaim: true}]}}}, erases: true}
- {kind: KafkaNodePool.kafka.strimzi.io, from: {spec: {storage: {volumes: [{id: 0}, {id: 1, deleteClaim: true}]}}}, to: {spec: {storage: {volumes: [{id: 0}]}}}, erases: true}
- {kind: KafkaNodePool.kafka.strimzi.io, from: {spec: {storage: {volumes: [{id: 0}, {id: 1}]}}}, to: {spec: {storage: {volumes: [{id: 0}]}}}, erases: false}
- {kind: Kafka.kafka.strimzi.io, deleted: {spec: {kafka: {version: 4.0.0}}}, erases: false}
- {kind: Kafka.kafka.strimzi.io, deleted: {spec: {kafka: {storage: {type: persistent-claim, deleteClaim: true}}}}, erases: true}
- {kind: Kafka.kafka.strimzi.io, deleted: {spec: {kafka: {storage: {type: jbod, volumes: [{id: 0, deleteClaim: true}]}}}}, erases: true}
- {kind: Kafka.kafka.strimzi.io, deleted: {spec: {zookeeper: {storage: {type: persistent-claim, deleteClaim: true}}}}, erases: true}
- {kind: Kafka.kafka.strimzi.io, from: {spec: {kafka: {storage: {volumes: [{id: 0}, {id: 1, deleteClaim: true}]}}}}, to: {spec: {kafka: {storage: {volumes: [{id: 0}]}}}}, erases: true}
- {kind: KafkaTopic.kafka.strimzi.io, deleted: {spec: {partitions: 10}}, erases: true}
- {kind: KafkaTopic.kafka.strimzi.io, deleted: {metadata: {annotations: {strimzi.io/managed: "false"}}}, erases: false}
- {kind: KafkaUser.kafka.strimzi.io, deleted: {}, erases: false}
- {kind: RabbitmqCluster.rabbitmq.com, deleted: {spec: {replicas: 3}}, erases: true}
- {kind: Queue.rabbitmq.com, deleted: {spec: {name: orders, durable: true}}, erases: true}
- {kind: Queue.rabbitmq.com, deleted: {spec: {name: orders, deletionPolicy: retain}}, erases: false}
- {kind: Queue.rabbitmq.com, deleted: {spec: {name: orders, deleteIfEmpty: true}}, erases: false}
- {kind: Vhost.rabbitmq.com, deleted: {spec: {name: shop}}, erases: true}
- {kind: Vhost.rabbitmq.com, deleted: {spec: {name: shop, deletionPolicy: retain}}, erases: false}
- {kind: SuperStream.rabbitmq.com, deleted: {spec: {partitions: 3}}, erases: true}
- {kind: Exchange.rabbitmq.com, deleted: {}, erases: false}
- {kind: Stream.jetstream.nats.io, deleted: {spec: {name: orders, storage: file}}, erases: true}
- {kind: KeyValue.jetstream.nats.io, deleted: {spec: {bucket: sessions, preventDelete: true}}, erases: false}
- {kind: EMQX.apps.emqx.io, deleted: {spec: {coreTemplate: {spec: {volumeClaimTemplates: {accessModes: [ReadWriteOnce]}}}}}, erases: false}

# Search
- {kind: Elasticsearch.elasticsearch.k8s.elastic.co, deleted: {spec: {nodeSets: [{name: default, count: 3}]}}, erases: true}
- {kind: Elasticsearch.elasticsearch.k8s.elastic.co, deleted: {spec: {volumeClaimDeletePolicy: DeleteOnScaledownOnly}}, erases: false}
- {kind: Elasticsearch.elasticsearch.k8s.elastic.co, from: {spec: {nodeSets: [{name: default, count: 3}]}}, to: {spec: {nodeSets: [{name: hot, count: 3}]}}, erases: false}
- {kind: Kibana.kibana.k8s.elastic.co, deleted: {}, erases: false}
- {kind: OpenSearchCluster.opensearch.opster.io, deleted: {}, erases: false}

# Storage
- {kind: Tenant.minio.min.io, deleted: {spec: {pools: [{name: pool-0, servers: 4}]}}, erases: false}
- {kind: Tenant.minio.min.io, deleted: {spec: {pools: [{name: pool-0, reclaimStorage: true}]}}, erases: true}
- {kind: ObjectBucketClaim.objectbucket.io, deleted: {spec: {storageClassName: ceph-bucket}}, erases: true}
- {kind: CephCluster.ceph.rook.io, deleted: {}, erases: true}
- {kind: CephBlockPool.ceph.rook.io, deleted: {spec: {replicated: {size: 3}}}, erases: true}
- {kind: CephFilesystem.ceph.rook.io, deleted: {}, erases: true}
- {kind: CephFilesystem.ceph.rook.io, deleted: {spec: {preserveFilesystemOnDelete: true}}, erases: false}
- {kind: CephFilesystem.ceph.rook.io, deleted: {spec: {preservePoolsOnDelete: true}}, erases: false}
- {kind: CephObjectStore.ceph.rook.io, deleted: {}, erases: true}
- {kind: CephObjectStore.ceph.rook.io, deleted: {spec: {preservePoolsOnDelete: true}}, erases: false}
- {kind: CephObjectZone.ceph.rook.io, deleted: {spec: {zoneGroup: main}}, erases: false}
- {kind: CephObjectZone.ceph.rook.io, deleted: {spec: {preservePoolsOnDelete: false}}, erases: true}
- {kind: CephClient.ceph.rook.io, deleted: {}, erases: false}
- {kind: Volume.longhorn.io, deleted: {spec: {numberOfReplicas: 3}}, erases: true}
- {kind: BackupVolume.longhorn.io, deleted: {}, erases: true}
- {kind: RecurringJob.longhorn.io, deleted: {spec: {task: backup, retain: 7}}, erases: false}
- {kind: ZFSVolume.zfs.openebs.io, deleted: {}, erases: true}
- {kind: DiskPool.openebs.io, deleted: {}, erases: true}
- {kind: LinstorCluster.piraeus.io, deleted: {}, erases: true}

# Snapshots and backups
- {kind: VolumeSnapshot.snapshot.storage.k8s.io, deleted: {spec: {source: {persistentVolumeClaimName: data}}}, erases: true}
- {kind: VolumeSnapshotContent.snapshot.storage.k8s.io, deleted: {spec: {deletionPolicy: Delete}}, erases: true}
- {kind: VolumeSnapshotContent.snapshot.storage.k8s.io, deleted: {spec: {deletionPolicy: Retain}}, erases: false}
- {kind: VolumeSnapshotClass.snapshot.storage.k8s.io, deleted: {deletionPolicy: Delete}, erases: false}
- {kind: ReplicationSource.volsync.backube, deleted: {spec: {sourcePVC: data}}, erases: false}
- {kind: ReplicationDestination.volsync.backube, deleted: {spec: {restic: {copyMethod: Snapshot, capacity: 5Gi}}}, erases: false}
- {kind: ReplicationDestination.volsync.backube, deleted: {spec: {restic: {copyMethod: Direct, capacity: 5Gi}}}, erases: true}
- {kind: ReplicationDestination.volsync.backube, deleted: {spec: {restic: {copyMethod: Direct, destinationPVC: data}}}, erases: false}
- {kind: ReplicationDestination.volsync.backube, deleted: {spec: {rsync: {copyMethod: Snapshot, capacity: 5Gi}}}, erases: true}
- {kind: ReplicationDestination.volsync.backube, deleted: {spec: {rsyncTLS: {copyMethod: Snapshot, capacity: 5Gi}}}, erases: true}
- {kind: Backup.velero.io, deleted: {}, erases: false}
- {kind: Schedule.velero.io, deleted: {}, erases: false}
- {kind: Schedule.k8up.io, deleted: {}, erases: false}

# Virtual machines
- {kind: VirtualMachine.kubevirt.io, deleted: {spec: {runStrategy: Always}}, erases: false}
- {kind: VirtualMachine.kubevirt.io, deleted: {spec: {dataVolumeTemplates: [{metadata: {name: root}}]}}, erases: true}
- {kind: VirtualMachine.kubevirt.io, from: {spec: {dataVolumeTemplates: [{metadata: {name: root}}]}}, to: {spec: {dataVolumeTemplates: [{metadata: {name: boot}}]}}, erases: true}
- {kind: DataVolume.cdi.kubevirt.io, deleted: {spec: {source: {blank: {}}}}, erases: true}
- {kind: KubeVirt.kubevirt.io, deleted: {}, erases: true}
- {kind: CDI.cdi.kubevirt.io, deleted: {spec: {uninstallStrategy: BlockUninstallIfWorkloadsExist}}, erases: false}
- {kind: VirtualMachineClusterInstancetype.instancetype.kubevirt.io, deleted: {}, erases: false}

# Observability
- {kind: Prometheus.monitoring.coreos.com, deleted: {spec: {storage: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce]}}}}}, erases: false}
- {kind: Prometheus.monitoring.coreos.com, deleted: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}, erases: true}
- {kind: PrometheusRule.monitoring.coreos.com, deleted: {}, erases: false}
- {kind: VMSingle.operator.victoriametrics.com, deleted: {spec: {storage: {accessModes: [ReadWriteOnce]}}}, erases: false}
- {kind: VMSingle.operator.victoriametrics.com, deleted: {spec: {removePvcAfterDelete: true, storage: {accessModes: [ReadWriteOnce]}}}, erases: true}
- {kind: VLSingle.operator.victoriametrics.com, deleted: {}, erases: false}
- {kind: VLSingle.operator.victoriametrics.com, deleted: {spec: {storage: {accessModes: [ReadWriteOnce]}}}, erases: true}
- {kind: VMCluster.operator.victoriametrics.com, deleted: {spec: {vmstorage: {replicaCount: 2}}}, erases: false}
- {kind: VMCluster.operator.victoriametrics.com, deleted: {spec: {vmstorage: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}, erases: true}
- {kind: VLCluster.operator.victoriametrics.com, deleted: {spec: {vlstorage: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}, erases: true}
- {kind: VMAlertmanager.operator.victoriametrics.com, deleted: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}, erases: true}
- {kind: VMAgent.operator.victoriametrics.com, deleted: {}, erases: false}
- {kind: VMAgent.operator.victoriametrics.com, deleted: {spec: {statefulMode: true, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}, erases: true}
- {kind: VMServiceScrape.operator.victoriametrics.com, deleted: {}, erases: false}
- {kind: Grafana.grafana.integreatly.org, deleted: {}, erases: false}
- {kind: Grafana.grafana.integreatly.org, deleted: {spec: {persistentVolumeClaim: {spec: {accessModes: [ReadWriteOnce]}}}}, erases: true}
- {kind: GrafanaFolder.grafana.integreatly.org, deleted: {spec: {title: Databases}}, erases: true}
- {kind: GrafanaDashboard.grafana.integreatly.org, deleted: {}, erases: false}
- {kind: OpenTelemetryCollector.opentelemetry.io, deleted: {spec: {mode: daemonset}}, erases: false}
- {kind: OpenTelemetryCollector.opentelemetry.io, deleted: {spec: {mode: statefulset, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}, erases: true}
- {kind: Instrumentation.opentelemetry.io, deleted: {}, erases: false}
- {kind: ServiceLevelObjective.pyrra.dev, deleted: {}, erases: false}
- {kind: Silence.observability.giantswarm.io, deleted: {}, erases: false}
- {kind: DynaKube.dynatrace.com, deleted: {}, erases: false}

# Secrets, certificates and identities
- {kind: ExternalSecret.external-secrets.io, deleted: {spec: {dataFrom: [{extract: {key: app}}]}}, erases: false}
- {kind: ExternalSecret.external-secrets.io, deleted: {spec: {dataFrom: [{sourceRef: {generatorRef: {kind: ECRAuthorizationToken}}}]}}, erases: false}
- {kind: ExternalSecret.external-secrets.io, deleted: {spec: {dataFrom: [{sourceRef: {generatorRef: {kind: Password}}}]}}, erases: true}
- {kind: ExternalSecret.external-secrets.io, deleted: {spec: {target: {creationPolicy: Orphan}, dataFrom: [{sourceRef: {generatorRef: {kind: Password}}}]}}, erases: false}
- {kind: ClusterExternalSecret.external-secrets.io, deleted: {spec: {externalSecretSpec: {dataFrom: [{sourceRef: {generatorRef: {kind: Password}}}]}}}, erases: true}
- {kind: ClusterExternalSecret.external-secrets.io, deleted: {spec: {externalSecretSpec: {target: {creationPolicy: Orphan}, dataFrom: [{sourceRef: {generatorRef: {kind: Password}}}]}}}, erases: false}
- {kind: PushSecret.external-secrets.io, deleted: {spec: {data: [{match: {remoteRef: {remoteKey: tls}}}]}}, erases: false}
- {kind: PushSecret.external-secrets.io, deleted: {spec: {deletionPolicy: Delete}}, erases: true}
- {kind: PushSecret.external-secrets.io, from: {spec: {deletionPolicy: Delete, data: [{match: {remoteRef: {remoteKey: tls}}}]}}, to: {spec: {deletionPolicy: Delete, data: [{match: {remoteRef: {remoteKey: cert}}}]}}, erases: true}
- {kind: PushSecret.external-secrets.io, from: {spec: {data: [{match: {remoteRef: {remoteKey: tls}}}]}}, to: {spec: {data: [{match: {remoteRef: {remoteKey: cert}}}]}}, erases: false}
- {kind: ClusterPushSecret.external-secrets.io, deleted: {spec: {pushSecretSpec: {deletionPolicy: Delete}}}, erases: true}
- {kind: ClusterPushSecret.external-secrets.io, from: {spec: {pushSecretSpec: {deletionPolicy: Delete, data: [{match: {remoteRef: {remoteKey: tls}}}]}}}, to: {spec: {pushSecretSpec: {deletionPolicy: Delete, data: [{match: {remoteRef: {remoteKey: cert}}}]}}}, erases: true}
- {kind: ClusterSecretStore.external-secrets.io, deleted: {}, erases: false}
- {kind: Password.generators.external-secrets.io, deleted: {spec: {length: 32}}, erases: false}
- {kind: SealedSecret.bitnami.com, deleted: {}, erases: false}
- {kind: SecretProviderClass.secrets-store.csi.x-k8s.io, deleted: {}, erases: false}
- {kind: OnePasswordItem.onepassword.com, deleted: {}, erases: false}
- {kind: VaultStaticSecret.secrets.hashicorp.com, deleted: {}, erases: false}
- {kind: Certificate.cert-manager.io, deleted: {}, erases: false}
- {kind: AzureIdentity.aadpodidentity.k8s.io, deleted: {}, erases: false}
- {kind: Keycloak.k8s.keycloak.org, deleted: {}, erases: false}

# Networks
- {kind: HTTPRoute.gateway.networking.k8s.io, deleted: {}, erases: false}
- {kind: SecurityPolicy.gateway.envoyproxy.io, deleted: {}, erases: false}
- {kind: Middleware.traefik.io, deleted: {}, erases: false}
- {kind: HTTPProxy.projectcontour.io, deleted: {}, erases: false}
- {kind: TargetGroupBinding.elbv2.k8s.aws, deleted: {}, erases: false}
- {kind: DNSEndpoint.externaldns.k8s.io, deleted: {}, erases: false}
- {kind: VirtualService.networking.istio.io, deleted: {}, erases: false}
- {kind: Server.policy.linkerd.io, deleted: {}, erases: false}
- {kind: CiliumNetworkPolicy.cilium.io, deleted: {}, erases: false}
- {kind: GlobalNetworkPolicy.crd.projectcalico.org, deleted: {}, erases: false}
- {kind: IPAddressPool.metallb.io, deleted: {}, erases: false}
- {kind: NetworkAttachmentDefinition.k8s.cni.cncf.io, deleted: {}, erases: false}
- {kind: ProxyGroup.tailscale.com, deleted: {}, erases: false}

# Policies
- {kind: ClusterPolicy.kyverno.io, deleted: {spec: {rules: [{name: require-team, validate: {message: A team label is required.}}]}}, erases: false}
- {kind: ClusterPolicy.kyverno.io, deleted: {spec: {rules: [{name: home, generate: {kind: PersistentVolumeClaim, synchronize: true}}]}}, erases: true}
- {kind: ValidatingPolicy.policies.kyverno.io, deleted: {}, erases: false}
- {kind: K8sRequiredLabels.constraints.gatekeeper.sh, deleted: {}, erases: false}
