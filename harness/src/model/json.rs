//! Reads a user's JSON within the limit that YAML has, and finds things in it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::yaml::{LIMITS, MAX_NODES};

/// The values that follow each other in `text`. `None` if it is not JSON.
pub fn documents(text: &str) -> Result<Option<Vec<Value>>, String> {
    let stream = || serde_json::Deserializer::from_str(text);
    match stream().into_iter().map(|counted| counted.map(|Nodes(nodes)| nodes)).sum::<Result<usize, _>>() {
        Ok(nodes) if nodes > MAX_NODES => Err(format!("it has {nodes} nodes; {LIMITS}")),
        Ok(_) => stream().into_iter().collect::<Result<_, _>>().map(Some).map_err(|error| error.to_string()),
        Err(_) => Ok(None),
    }
}

/// Every string in a value.
pub fn texts(value: &Value) -> Vec<&str> {
    keyed_texts(value).into_iter().map(|(_, text)| text).collect()
}

/// Every string in a value, with the nearest key above it.
pub fn keyed_texts(value: &Value) -> Vec<(&str, &str)> {
    fn collect<'v>(key: &'v str, value: &'v Value, found: &mut Vec<(&'v str, &'v str)>) {
        match value {
            Value::String(text) => found.push((key, text)),
            Value::Array(items) => items.iter().for_each(|item| collect(key, item, found)),
            Value::Object(fields) => fields.iter().for_each(|(key, field)| collect(key, field, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect("", value, &mut found);
    found
}

/// Counts the keys and values of a document without keeping any.
struct Nodes(usize);

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(1))
    }
}

macro_rules! scalars {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Nodes {
    type Value = Self;

    scalars!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(item)) = items.next_element()? {
            self.0 += item;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((Self(key), Self(value))) = fields.next_entry()? {
            self.0 += key + value;
        }
        Ok(self)
    }
}
