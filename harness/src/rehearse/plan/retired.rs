//! The API versions that an earlier Flux served, such as `v1beta2`, and that the lab's does not.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cluster::ClusterPlan;
use crate::model::object::{Object, group_of};

/// Each as a kind with its `apiVersion`.
#[derive(Default)]
pub struct Retired(pub BTreeSet<(String, String)>);

impl Retired {
    /// The real cluster runs the base. If that has any such version, its Flux is old enough for those of the head too.
    pub fn in_use(crds: &[Object], plans: &[&ClusterPlan]) -> Self {
        let is_retired = |manifest: &&Object| {
            let api_version = manifest.text("/apiVersion");
            let crd = crds.iter().find(|crd| defines(crd, manifest));
            api_version.contains("/v1beta")
                && crd.is_some_and(|crd| !crd.served_versions().contains(&api_version.into()))
        };
        let version = |manifest: &Object| (manifest.text("/kind").into(), manifest.text("/apiVersion").into());
        let mut retired = BTreeSet::new();
        for plan in plans {
            let manifests = plan.manifests();
            let at_base: Vec<_> = manifests.base.into_iter().chain(&plan.roots.base).filter(is_retired).collect();
            if !at_base.is_empty() {
                let at_head = manifests.head.into_iter().chain(&plan.roots.head).filter(is_retired);
                retired.extend(at_base.into_iter().chain(at_head).map(version));
            }
        }
        Self(retired)
    }

    pub fn of(&self, crd: &Object) -> Vec<String> {
        let own = self.0.iter().filter(|(kind, _)| crd.text("/spec/names/kind") == kind);
        own.map(|(_, api_version)| api_version.clone()).collect()
    }

    /// The manifest without what only an earlier version of its CRD had.
    pub fn without_retired_fields(&self, manifest: &Object, crds: &[Object]) -> Object {
        let is_retired = self.0.contains(&(manifest.text("/kind").into(), manifest.text("/apiVersion").into()));
        let Some(crd) = crds.iter().find(|crd| is_retired && defines(crd, manifest)) else { return manifest.clone() };
        let known = &stored_version(crd)["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
        let mut current = Value::clone(manifest);
        if let Some(fields) = current["spec"].as_object_mut() {
            fields.retain(|name, _| known.get(name).is_some());
        }
        current.into()
    }
}

/// The spec of the CRD, serving these versions too. They have today's fields.
pub fn widened(crd: &Object, api_versions: impl IntoIterator<Item = String>) -> Value {
    let mut versions = crd.items("/spec/versions").to_vec();
    for api_version in api_versions.into_iter().filter(|wanted| !crd.served_versions().contains(wanted)) {
        let mut alias = stored_version(crd).clone();
        alias["name"] = api_version.rsplit('/').next().into();
        alias["storage"] = false.into();
        versions.retain(|version| version["name"] != alias["name"]);
        versions.push(alias);
    }
    let mut spec = crd["spec"].clone();
    spec["versions"] = versions.into();
    spec
}

fn stored_version(crd: &Object) -> &Value {
    crd.items("/spec/versions").iter().find(|version| version["storage"] == true).unwrap_or(&Value::Null)
}

fn defines(crd: &Object, manifest: &Object) -> bool {
    crd["spec"]["names"]["kind"] == manifest["kind"]
        && crd.text("/spec/group") == group_of(manifest.text("/apiVersion"))
}
