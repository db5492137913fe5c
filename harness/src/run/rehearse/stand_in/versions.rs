//! The API versions that an earlier Flux served, such as `v1beta2`, and that the lab's does not.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::object::{Object, group_of};
use crate::run::rehearse::subject::Subject;

/// Each as a kind with its `apiVersion`.
pub type Retired = BTreeSet<(String, String)>;

/// The real cluster runs the base. If that has any such version, its Flux is old enough for those of the head too.
pub fn in_use(crds: &[Object], subject: &Subject) -> Retired {
    let is_retired = |(kind, api_version): &(String, String)| {
        let is_its =
            |crd: &&Object| crd.text("/spec/names/kind") == kind && crd.text("/spec/group") == group_of(api_version);
        let is_earlier = api_version.contains("/v1beta");
        is_earlier && crds.iter().find(is_its).is_some_and(|crd| !crd.served_versions().contains(api_version))
    };
    let used = |manifests: Vec<(&Object, bool)>, roots: &[Object]| -> Retired {
        let all = manifests.into_iter().map(|(it, _)| it).chain(roots);
        all.map(|it| (it.text("/kind").into(), it.text("/apiVersion").into())).filter(is_retired).collect()
    };
    let base = used(subject.manifests(|it| &it.base), &subject.roots.base);
    if base.is_empty() { base } else { &base | &used(subject.manifests(|it| &it.head), &subject.roots.head) }
}

/// The spec of the CRD, serving these too. They have today's fields.
pub fn widened(crd: &Object, api_versions: impl Iterator<Item = String>) -> Value {
    let (mut spec, mut versions) = (crd["spec"].clone(), crd.items("/spec/versions").to_vec());
    let stored = versions.iter().find(|it| it["storage"] == true).cloned().unwrap_or_default();
    for api_version in api_versions.filter(|wanted| !crd.served_versions().contains(wanted)) {
        let mut alias = stored.clone();
        (alias["name"], alias["storage"]) = (api_version.rsplit('/').next().into(), false.into());
        versions.retain(|it| it["name"] != alias["name"]);
        versions.push(alias);
    }
    spec["versions"] = versions.into();
    spec
}

/// Takes out of a spec what only an earlier version of this CRD had.
pub fn drop_retired_fields(spec: &mut Value, crd: &Object) {
    let stored = crd.items("/spec/versions").iter().find(|it| it["storage"] == true);
    let known = stored.map(|it| &it["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]);
    if let Some((fields, known)) = spec.as_object_mut().zip(known) {
        fields.retain(|name, _| known.get(name).is_some());
    }
}
