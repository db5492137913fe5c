//! The kinds that a snapshot lists. The ClusterRole of `--print-role` is made from the same table.

use crate::model::object::{Kind, ObjectId};
use crate::model::snapshot::Crd;

#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub plural: &'a str,
    pub is_namespaced: bool,
    /// If this is false, the snapshot asks the API server only for the metadata of the objects.
    pub is_read_whole: bool,
}

const RBAC: &str = "rbac.authorization.k8s.io";
const NETWORKING: &str = "networking.k8s.io";
const SOURCE: &str = Kind::GIT_REPOSITORY.group;

pub const CRDS: Listed =
    Listed::new(Kind::CRD.group, Kind::CRD.kind, "customresourcedefinitions").cluster_wide().whole();
pub const CONFIG_MAPS: Listed = Listed::new("", "ConfigMap", "configmaps");
pub const DEPLOYMENTS: Listed = Listed::new("apps", "Deployment", "deployments");

/// Secrets are not among these kinds, and no other code names a kind to ask for.
pub const KNOWN: [Listed; 28] = [
    Listed::new("", "Namespace", "namespaces").cluster_wide(),
    Listed::new("", "PersistentVolume", "persistentvolumes").cluster_wide().whole(),
    Listed::new("", "PersistentVolumeClaim", "persistentvolumeclaims").whole(),
    CONFIG_MAPS,
    Listed::new("", "Pod", "pods"),
    Listed::new("", "Service", "services"),
    Listed::new("", "ServiceAccount", "serviceaccounts"),
    DEPLOYMENTS,
    Listed::new("apps", "DaemonSet", "daemonsets"),
    Listed::new("apps", "ReplicaSet", "replicasets"),
    Listed::new("apps", "StatefulSet", "statefulsets").whole(),
    Listed::new("batch", "CronJob", "cronjobs"),
    Listed::new("batch", "Job", "jobs"),
    Listed::new(NETWORKING, "Ingress", "ingresses"),
    Listed::new(NETWORKING, "NetworkPolicy", "networkpolicies"),
    Listed::new(RBAC, "ClusterRole", "clusterroles").cluster_wide(),
    Listed::new(RBAC, "ClusterRoleBinding", "clusterrolebindings").cluster_wide(),
    Listed::new(RBAC, "Role", "roles"),
    Listed::new(RBAC, "RoleBinding", "rolebindings"),
    Listed::new("storage.k8s.io", "StorageClass", "storageclasses").cluster_wide().whole(),
    Listed { is_read_whole: false, ..CRDS },
    Listed::new(Kind::KUSTOMIZATION.group, "Kustomization", "kustomizations").whole(),
    Listed { version: "v2", ..Listed::new(Kind::HELM_RELEASE.group, "HelmRelease", "helmreleases").whole() },
    Listed::new(SOURCE, "GitRepository", "gitrepositories").whole(),
    Listed::new(SOURCE, "OCIRepository", "ocirepositories").whole(),
    Listed::new(SOURCE, "HelmRepository", "helmrepositories").whole(),
    Listed::new(SOURCE, "Bucket", "buckets").whole(),
    Listed::new(SOURCE, "HelmChart", "helmcharts"),
];

/// The known kinds and the cluster's custom kinds. The CRDs say in which version the cluster serves Flux's kinds.
pub fn all(crds: &[Crd]) -> Vec<Listed<'_>> {
    let mut all = KNOWN.to_vec();
    // No CRD can be in the core group, which has the Secrets.
    for crd in crds.iter().filter(|crd| crd.group.contains('.')) {
        let Some(version) = crd.versions.iter().max_by_key(|version| version.storage) else { continue };
        match all.iter_mut().find(|known| (known.group, known.kind) == (&crd.group, &crd.kind)) {
            Some(known) => known.version = &version.name,
            None => all.push(Listed {
                version: &version.name,
                is_namespaced: crd.namespaced,
                ..Listed::new(&crd.group, &crd.kind, &crd.plural)
            }),
        }
    }
    all
}

impl<'a> Listed<'a> {
    const fn new(group: &'a str, kind: &'a str, plural: &'a str) -> Self {
        Self { group, version: "v1", kind, plural, is_namespaced: true, is_read_whole: false }
    }

    const fn cluster_wide(self) -> Self {
        Self { is_namespaced: false, ..self }
    }

    const fn whole(self) -> Self {
        Self { is_read_whole: true, ..self }
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.into() } else { format!("{}/{}", self.group, self.version) }
    }

    pub fn qualified(&self) -> String {
        ObjectId { kind: self.kind.into(), group: self.group.into(), namespace: String::new(), name: String::new() }
            .qualified_kind()
    }
}
