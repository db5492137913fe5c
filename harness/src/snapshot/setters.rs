//! Who has set a field, by the object's `managedFields`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::object::{Object, fields};
use crate::model::snapshot::Setter;
use crate::model::version::Controller;

/// Of several managers that share the field, the one whose value lasts longest counts. A default has no manager.
pub fn setter_of(object: &Object, path: &[&str]) -> Option<Setter> {
    setters_of(object, path).into_iter().max()
}

/// The pointers to the values in the object's spec that someone has set, and Flux has not. A list is one value.
pub fn set_by_hand(object: &Object) -> BTreeSet<String> {
    let entries = object.items("/metadata/managedFields").iter();
    let mut open: Vec<_> = entries.map(|entry| (vec!["spec"], &entry["fieldsV1"]["f:spec"])).collect();
    let mut found = BTreeSet::new();
    while let Some((path, managed)) = open.pop() {
        let entries = managed.as_object().into_iter().flatten();
        let inner =
            entries.filter_map(|(key, managed)| Some(([&path[..], &[key.strip_prefix("f:")?]].concat(), managed)));
        let inner: Vec<_> = inner.collect();
        if inner.is_empty() && path.len() > 1 && !setters_of(object, &path).contains(&Setter::Flux) {
            found.insert(path.iter().fold(String::new(), |pointer, key| fields::child(&pointer, key)));
        }
        open.extend(inner);
    }
    found
}

pub fn setters_of(object: &Object, path: &[&str]) -> Vec<Setter> {
    let has_it =
        |entry: &&Value| !path.iter().fold(&entry["fieldsV1"], |fields, key| &fields[format!("f:{key}")]).is_null();
    let setter = |entry: &Value| match entry["manager"].as_str().unwrap_or_default() {
        name if name.starts_with("kubectl") || name == "before-first-apply" => Setter::Kubectl,
        name if Controller::ALL.iter().any(|controller| controller.name() == name) => Setter::Flux,
        _ => Setter::Other,
    };
    object.items("/metadata/managedFields").iter().filter(has_it).map(setter).collect()
}
