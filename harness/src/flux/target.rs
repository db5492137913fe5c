//! The `target` of a rule in a Kustomization or a HelmRelease, which selects objects as kustomize does.

use regex::Regex;
use serde_json::Value;

use crate::model::object::{Object, selector};

/// What the target leaves out matches anything.
pub fn selects(target: &Value, object: &Object) -> bool {
    let (id, version) = (object.id(), object.text("/apiVersion").rsplit('/').next().unwrap_or_default());
    let given = |field: &str| target[field].as_str().filter(|text| !text.is_empty());
    let names = [
        ("group", &*id.group),
        ("version", version),
        ("kind", &id.kind),
        ("namespace", &id.namespace),
        ("name", &id.name),
    ];
    let has_name = |(field, name): (&str, &str)| {
        given(field).is_none_or(|pattern| Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|it| it.is_match(name)))
    };
    let has_entries = |(field, entries): (&str, &str)| {
        given(field).is_none_or(|selector| selector::matches(selector, &object["metadata"][entries]))
    };
    names.into_iter().all(has_name)
        && [("labelSelector", "labels"), ("annotationSelector", "annotations")].into_iter().all(has_entries)
}
