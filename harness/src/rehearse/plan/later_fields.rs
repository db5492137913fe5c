//! The fields of Flux's kinds that the lab accepts and the real cluster does not, since the lab runs a newer Flux.

use serde_json::Value;

use super::kinds;
use super::pin::Pin;
use crate::model::object::{Kind, Object};
use crate::rehearse::record::LaterField;

/// For a repository without Flux's CRDs: the younger fields of a Kustomization, each with its first minor version.
const OF_KUSTOMIZATIONS: [(&str, u64); 6] = [
    ("deletionPolicy", 5),
    ("healthCheckExprs", 5),
    ("ignoreMissingComponents", 7),
    ("buildMetadata", 9),
    ("ignore", 9),
    ("postBuild.substituteStrategy", 9),
];

pub fn than_pin(pin: &Pin, running: &Pin) -> impl Iterator<Item = LaterField> {
    let later = OF_KUSTOMIZATIONS.into_iter().filter(|(_, minor)| pin.is_before(*minor) && !running.is_before(*minor));
    later.map(|(path, _)| LaterField { kind: Kind::KUSTOMIZATION.id("", ""), path: path.into(), value: None })
}

/// Compares each CRD that both have, in each API version that both serve.
pub fn than_crds(in_git: &[&Object], in_the_lab: &[Object]) -> Vec<LaterField> {
    let mut fields = Vec::new();
    for newer in in_the_lab {
        let Some(kind) = kinds::defined_by(newer) else { continue };
        let Some(older) = in_git.iter().find(|crd| crd.is(Kind::CRD) && crd.name() == newer.name()) else { continue };
        for new in newer.items("/spec/versions") {
            let Some(old) = older.items("/spec/versions").iter().find(|old| old["name"] == new["name"]) else {
                continue;
            };
            let [old, new] = [old, new].map(|version| &version["schema"]["openAPIV3Schema"]["properties"]["spec"]);
            compare(old, new, &[], &mut |path, value| fields.push(LaterField { kind: kind.clone(), path, value }));
        }
    }
    fields
}

fn compare(old: &Value, new: &Value, path: &[&str], found: &mut impl FnMut(String, Option<Value>)) {
    if let (Some(allowed), Some(values)) = (old["enum"].as_array(), new["enum"].as_array()) {
        for value in values.iter().filter(|value| !allowed.contains(value)) {
            found(path.join("."), Some(value.clone()));
        }
    }
    if old["items"].is_object() {
        compare(&old["items"], &new["items"], path, found);
    }
    let (Some(known), Some(properties)) = (old["properties"].as_object(), new["properties"].as_object()) else {
        return;
    };
    for (key, property) in properties {
        let path = [path, &[key.as_str()]].concat();
        match known.get(key) {
            Some(earlier) => compare(earlier, property, &path, found),
            // The lab's API server fills in a default, so such a field does not show that the user wrote it.
            None if !property["default"].is_null() => {}
            None => found(path.join("."), None),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn crd(properties: &Value) -> Object {
        let schema = json!({"openAPIV3Schema": {"properties": {"spec": {"properties": properties}}}});
        let spec = json!({"group": "a.b", "names": {"kind": "A"}, "versions": [{"name": "v1", "schema": schema}]});
        let metadata = json!({"name": "as.a.b"});
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": Kind::CRD.kind, "metadata": metadata, "spec": spec})
            .into()
    }

    #[test]
    fn new_fields_and_new_values_are_found_at_any_depth() {
        let old = crd(&json!({"mode": {"enum": ["a"]}, "list": {"items": {"properties": {"name": {}}}}}));
        let new = crd(&json!({
            "mode": {"enum": ["a", "b"]},
            "list": {"items": {"properties": {"name": {}, "optional": {}}}},
            "defaulted": {"default": 1},
        }));
        let mut found: Vec<_> = than_crds(&[&old], &[new]).into_iter().map(|later| (later.path, later.value)).collect();
        found.sort_by_key(|(path, _)| path.clone());
        assert_eq!(found, [("list.optional".into(), None), ("mode".into(), Some(json!("b")))]);
    }
}
