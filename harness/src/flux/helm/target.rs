//! Where the release of a HelmRelease is, and where its chart comes from.

use crate::flux::referent;
use crate::model::object::{Object, ObjectId};
use crate::model::text::sha256;

/// Helm refuses a longer name.
const MAX_NAME: usize = 53;

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    pub namespace: String,
    pub storage_namespace: String,
}

impl Target {
    /// The one that its spec asks for.
    pub fn of(release: &Object) -> Self {
        let given = |field: &str| release["spec"][field].as_str().filter(|it| !it.is_empty());
        let prefix = given("targetNamespace").map(|it| format!("{it}-")).unwrap_or_default();
        let name = given("releaseName").map_or_else(|| prefix + release.name(), String::from);
        let [namespace, storage_namespace] =
            ["targetNamespace", "storageNamespace"].map(|field| given(field).unwrap_or(release.namespace()).into());
        let name = if name.len() > MAX_NAME { format!("{name:.40}-{:.12}", sha256(&name)) } else { name };
        Self { name, namespace, storage_namespace }
    }

    /// The one that helm-controller has acted on last, and would uninstall.
    pub fn in_status(release: &Object) -> Option<Self> {
        let [name, namespace, storage_namespace] =
            ["/status/history/0/name", "/status/history/0/namespace", "/status/storageNamespace"]
                .map(|pointer| release.text(pointer).to_owned());
        (!name.is_empty()).then_some(Self { name, namespace, storage_namespace })
    }
}

/// The source that its spec names. With `spec.chart`, a HelmChart stands between the two.
pub fn origin(release: &Object) -> ObjectId {
    let spec = &release["spec"];
    referent(spec.get("chartRef").unwrap_or(&spec["chart"]["spec"]["sourceRef"]), release)
}
