//! Sorts the fields of an object by what redaction may do to them.

use serde_json::Value;

use crate::flux;
use crate::flux::helm::storage;
use crate::model::object::{Kind, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A name, a label, a policy, or anything else that a verdict rests on. It is never changed.
    Identity,
    /// A value in a Secret, which is always replaced.
    SecretData,
    /// A message or a user's value, where even a short secret is replaced.
    FreeText,
    Other,
}

const FREE_TEXT: [&str; 8] = ["message", "data", "binaryData", "annotations", "substitute", "patch", "args", "env"];

/// Calls `visit` with each string and number, and with the keys that lead to it.
pub fn walk<'v>(value: &'v Value, path: &mut Vec<&'v str>, visit: &mut impl FnMut(&[&'v str], &'v Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| walk(item, path, visit)),
        Value::Object(fields) => {
            for (key, field) in fields {
                path.push(key);
                walk(field, path, visit);
                path.pop();
            }
        }
        Value::String(_) | Value::Number(_) => visit(path, value),
        Value::Null | Value::Bool(_) => {}
    }
}

/// Calls `visit` with each string and number, in the order of `walk`.
pub fn walk_mut(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| walk_mut(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| walk_mut(field, visit)),
        Value::String(_) | Value::Number(_) => visit(value),
        Value::Null | Value::Bool(_) => {}
    }
}

/// Returns what sorts this object's fields by their paths.
pub fn sorter(object: &Object) -> impl Fn(&[&str]) -> Field + use<> {
    let is_secret = object.is(Kind::SECRET);
    let is_definition = object.is(Kind::CRD);
    let is_of_flux = flux::is_reconciled(&object.id());
    move |path| match path {
        ["data" | "stringData", ..] if is_secret => Field::SecretData,
        [storage::FACTS, ..] | ["type"] if is_secret => Field::Identity,
        ["metadata", "annotations", key] if key.contains(".fluxcd.io/") || key.contains("helm.sh/") => Field::Identity,
        ["metadata", "annotations", ..] => Field::FreeText,
        ["apiVersion" | "kind" | "metadata", ..] => Field::Identity,
        ["status", "phase"] | ["status", "conditions", "type" | "status" | "reason"] => Field::Identity,
        ["spec", "values", ..] if is_of_flux => Field::FreeText,
        _ if path.iter().any(|key| FREE_TEXT.contains(key)) => Field::FreeText,
        ["spec", "url" | "images" | "ignore", ..] | ["status", "observedIgnore"] if is_of_flux => Field::Other,
        ["spec" | "status", ..] if is_of_flux => Field::Identity,
        ["spec", "group" | "names", ..] if is_definition => Field::Identity,
        _ => Field::Other,
    }
}
