//! The least rights that a snapshot needs.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::kinds::{self, CONFIG_MAPS, DEPLOYMENTS};
use crate::model::snapshot::Crd;

const NAME: &str = "fluxquake-snapshot";

/// Returns a ClusterRole. RBAC cannot grant every kind except Secrets, so the role names each kind.
pub fn manifests(crds: &[Crd]) -> Result<String> {
    let by_group = kinds::all(crds).into_iter().map(|kind| (kind.group, kind.plural)).into_group_map();
    let lists = by_group
        .into_iter()
        .sorted()
        .map(|(group, plurals)| json!({"apiGroups": [group], "resources": plurals, "verbs": ["list"]}));
    let gets = [CONFIG_MAPS, DEPLOYMENTS]
        .map(|kind| json!({"apiGroups": [kind.group], "resources": [kind.plural], "verbs": ["get"]}));
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": NAME},
        "rules": lists.chain(gets).collect_vec(),
    });
    Ok(serde_saphyr::to_string(&role)?)
}
