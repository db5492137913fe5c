//! The exact identity of an object.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A kind that the harness knows by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub kind: &'static str,
    pub group: &'static str,
}

impl Kind {
    pub const CLAIM: Self = Self::new("PersistentVolumeClaim", "");
    pub const CONFIG_MAP: Self = Self::new("ConfigMap", "");
    pub const CRD: Self = Self::new("CustomResourceDefinition", "apiextensions.k8s.io");
    pub const DEPLOYMENT: Self = Self::new("Deployment", "apps");
    pub const EXTERNAL_ARTIFACT: Self = Self::new("ExternalArtifact", "source.toolkit.fluxcd.io");
    pub const GIT_REPOSITORY: Self = Self::new("GitRepository", "source.toolkit.fluxcd.io");
    pub const HELM_CHART: Self = Self::new("HelmChart", "source.toolkit.fluxcd.io");
    pub const HELM_RELEASE: Self = Self::new("HelmRelease", "helm.toolkit.fluxcd.io");
    pub const HELM_REPOSITORY: Self = Self::new("HelmRepository", "source.toolkit.fluxcd.io");
    pub const JOB: Self = Self::new("Job", "batch");
    pub const KUSTOMIZATION: Self = Self::new("Kustomization", "kustomize.toolkit.fluxcd.io");
    pub const NAMESPACE: Self = Self::new("Namespace", "");
    pub const OCI_REPOSITORY: Self = Self::new("OCIRepository", "source.toolkit.fluxcd.io");
    pub const POD: Self = Self::new("Pod", "");
    pub const SECRET: Self = Self::new("Secret", "");
    pub const SERVICE: Self = Self::new("Service", "");
    pub const SERVICE_ACCOUNT: Self = Self::new("ServiceAccount", "");
    pub const STATEFUL_SET: Self = Self::new("StatefulSet", "apps");
    pub const STORAGE_CLASS: Self = Self::new("StorageClass", "storage.k8s.io");
    pub const VOLUME: Self = Self::new("PersistentVolume", "");
    pub const SOURCES: [Self; 2] = [Self::GIT_REPOSITORY, Self::OCI_REPOSITORY];
    /// All that source-controller makes artifacts for.
    pub const FETCHED: [Self; 4] =
        [Self::GIT_REPOSITORY, Self::OCI_REPOSITORY, Self::HELM_REPOSITORY, Self::HELM_CHART];

    pub const fn new(kind: &'static str, group: &'static str) -> Self {
        Self { kind, group }
    }

    pub fn id(self, namespace: &str, name: &str) -> ObjectId {
        ObjectId { kind: self.kind.into(), group: self.group.into(), namespace: namespace.into(), name: name.into() }
    }
}

/// The group is empty for core kinds, the namespace for cluster-wide objects, and the name for a collection.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId {
    pub kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
}

impl ObjectId {
    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind.kind && self.group == kind.group
    }

    /// `Kind.group`, or the kind alone if it is a core kind.
    pub fn qualified_kind(&self) -> String {
        if self.group.is_empty() { self.kind.clone() } else { format!("{}.{}", self.kind, self.group) }
    }

    /// The object of another kind that has the same namespace and name.
    pub fn sibling(&self, kind: Kind) -> Self {
        kind.id(&self.namespace, &self.name)
    }

    /// Reads `namespace_name_group_Kind`, where a name may hold `_`, and RBAC names write `:` as `__`.
    pub fn from_inventory(id: &str) -> Option<Self> {
        let (namespace, rest) = id.split_once('_')?;
        let (rest, kind) = rest.rsplit_once('_')?;
        let (name, group) = rest.rsplit_once('_')?;
        let name = if group == "rbac.authorization.k8s.io" { name.replace("__", ":") } else { name.into() };
        Some(Self { kind: kind.into(), group: group.into(), namespace: namespace.into(), name })
    }
}

/// As Flux prints it.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        [&self.namespace, &self.name].into_iter().filter(|part| !part.is_empty()).try_for_each(|p| write!(f, "/{p}"))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("app_x__ConfigMap", Some("ConfigMap/app/x"))]
    #[case("_app__Namespace", Some("Namespace/app"))]
    #[case("app_web_apps_Deployment", Some("Deployment/app/web"))]
    #[case("app_a_b_rbac.authorization.k8s.io_Role", Some("Role/app/a_b"))]
    #[case("_system__x_rbac.authorization.k8s.io_ClusterRole", Some("ClusterRole/system:x"))]
    #[case("app_x", None)]
    fn reads_inventory_ids(#[case] id: &str, #[case] expected: Option<&str>) {
        assert_eq!(ObjectId::from_inventory(id).map(|id| id.to_string()).as_deref(), expected);
    }
}
