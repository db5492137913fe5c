//! A condition on the fields of a custom object. The head of `operators.yaml` explains it.

use serde::Deserialize;
use serde_json::Value;

use crate::model::object::Object;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub field: String,
    #[serde(default)]
    is: Vec<Value>,
    #[serde(default)]
    set: bool,
    lacks: Option<Vec<Value>>,
    unless: Option<Box<Condition>>,
}

impl Condition {
    pub fn holds(&self, object: &Object) -> bool {
        if self.unless.as_ref().is_some_and(|exception| exception.holds(object)) {
            return false;
        }
        values_at(object, &self.field).into_iter().any(|value| match (&self.lacks, value.as_array()) {
            (Some(unwanted), Some(items)) => !items.iter().any(|item| unwanted.contains(item)),
            _ => self.is.contains(value) || (self.set && is_set(value)),
        })
    }
}

/// The values at a JSON pointer in which `*` stands for each item of a list or a map.
pub fn values_at<'v>(object: &'v Value, pointer: &str) -> Vec<&'v Value> {
    let Some((outer, inner)) = pointer.split_once("/*") else { return Vec::from_iter(object.pointer(pointer)) };
    let items = match object.pointer(outer) {
        Some(Value::Array(items)) => items.iter().collect(),
        Some(Value::Object(fields)) => fields.values().collect(),
        _ => Vec::new(),
    };
    items.into_iter().flat_map(|item| values_at(item, inner)).collect()
}

pub fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => true,
    }
}
