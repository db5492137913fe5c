//! Keeps the values of Secrets out of the fields that are shown, also where a variable or a chart has put them.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use crate::flux::{self, Owner};
use crate::judge::redact::{DISTINCTIVE, Redaction};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Field;
use crate::model::yaml;
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds::content_differs;

/// A shorter value counts only as a whole word, since any text may have it by chance.
const MIN_PART: usize = 4;

pub struct Mask<'a> {
    /// It knows the value of every Secret, in the forms that programs write them in.
    redaction: &'a Redaction,
    /// Those that Flux puts into other objects, in lower case.
    inputs: Vec<String>,
    /// Those of all Secrets.
    all: Vec<String>,
    made_up: &'a BTreeSet<String>,
}

/// The values in the Secrets that owners take variables or values from. A file of values is taken apart.
pub fn secret_inputs(written: Sides<&World>, made_up: &BTreeSet<String>) -> BTreeSet<String> {
    let mut values = BTreeSet::new();
    for world in written.both() {
        let holders: BTreeSet<_> = flux::owners(world).flat_map(Owner::value_holders).collect();
        for text in holders.iter().filter_map(|id| world.get(id)).flat_map(plain_values) {
            if let Ok(file @ Value::Object(_)) = yaml::first_leniently(&text) {
                add_leaves(&file, &mut values);
            }
            values.insert(text.trim().into());
        }
    }
    values.retain(|value| !value.is_empty() && !made_up.contains(value));
    values
}

impl<'a> Mask<'a> {
    pub fn new(
        redaction: &'a Redaction,
        inputs: &BTreeSet<String>,
        made_up: &'a BTreeSet<String>,
        written: Sides<&World>,
    ) -> Self {
        let secrets = written.both().into_iter().flat_map(|world| world.of(Kind::SECRET));
        let all = secrets.flat_map(plain_values).filter(|value| !made_up.contains(value)).collect();
        Self { redaction, inputs: inputs.iter().map(|value| value.to_lowercase()).collect(), all, made_up }
    }

    pub(super) fn apply(&self, object: &Object, fields: &mut [Field], written: Sides<&World>) {
        let follows_a_secret = self.follows_a_changed_secret(object, written);
        for Field { pointer, before, after } in fields {
            let hides_all = follows_a_secret || (object.is(Kind::SECRET) && !pointer.starts_with("/metadata/labels"));
            for value in [before, after].into_iter().filter(|value| !value.is_null()) {
                *value = if hides_all { Field::HIDDEN.into() } else { self.masked(value) };
            }
            let keys = pointer.split('/').enumerate().map(|(depth, key)| {
                let may_be_the_users = depth > 1 && key.parse::<usize>().is_err();
                if may_be_the_users && self.has_a_secret(key) { Field::HIDDEN } else { key }
            });
            *pointer = keys.collect::<Vec<_>>().join("/");
        }
    }

    /// A chart or a substitution may turn a value into anything, so no search would find all that comes of it.
    fn follows_a_changed_secret(&self, object: &Object, written: Sides<&World>) -> bool {
        let Some(owner) = flux::owner_of(object) else { return false };
        let holders =
            written.map(|world| flux::lineage(&owner, world).flat_map(Owner::value_holders).collect::<BTreeSet<_>>());
        let is_real = |id: &&ObjectId| {
            let versions = written.both().into_iter().filter_map(|world| world.get(id));
            versions.flat_map(plain_values).any(|value| !self.made_up.contains(&value))
        };
        let is_on_one_side = |id: &ObjectId| holders.base.contains(id) != holders.head.contains(id);
        holders.base.union(&holders.head).filter(is_real).any(|id| is_on_one_side(id) || content_differs(id, written))
    }

    fn masked(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.masked(item)).collect(),
            Value::Object(fields) if !fields.keys().any(|key| self.has_a_secret(key)) => {
                fields.iter().map(|(key, field)| (key, self.masked(field))).collect()
            }
            Value::String(text) if !self.is_secret(text) => value.clone(),
            Value::Number(number) if !self.is_secret(&number.to_string()) => value.clone(),
            Value::Null | Value::Bool(_) => value.clone(),
            _ => Field::HIDDEN.into(),
        }
    }

    fn is_secret(&self, text: &str) -> bool {
        // A variable or a chart's value may go into a longer text in a Secret, as a password does into a URL.
        self.has_a_secret(text) || (text.len() >= DISTINCTIVE && self.all.iter().any(|value| value.contains(text)))
    }

    fn has_a_secret(&self, text: &str) -> bool {
        let lower = text.to_lowercase();
        let is_in_it = |input: &String| {
            if input.len() >= MIN_PART {
                return lower.contains(input);
            }
            lower == *input || lower.split(|sign: char| !sign.is_alphanumeric()).any(|word| word == input)
        };
        self.inputs.iter().any(is_in_it) || self.redaction.text(text) != text
    }
}

fn plain_values(holder: &Object) -> Vec<String> {
    let data = holder["data"].as_object().filter(|_| holder.is(Kind::SECRET));
    let decoded = data.into_iter().flatten().filter_map(|(_, value)| BASE64.decode(value.as_str()?).ok());
    decoded.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

fn add_leaves(value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_leaves(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| add_leaves(field, found)),
        Value::String(text) => drop(found.insert(text.clone())),
        Value::Number(number) => drop(found.insert(number.to_string())),
        Value::Null | Value::Bool(_) => {}
    }
}
