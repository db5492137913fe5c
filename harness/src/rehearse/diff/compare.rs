//! Compares two versions of an object, field by field.

use itertools::{EitherOrBoth, Itertools};
use serde_json::{Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::flux;
use crate::model::object::Object;
use crate::model::rehearsal::Field;
use crate::rehearse::marks;

pub fn objects(before: &Object, after: &Object) -> Vec<Field> {
    let mut fields = Vec::new();
    compare(String::new(), &declared(before), &declared(after), &mut fields);
    let ciphertexts = [before, after].map(|version| version.annotation(marks::CIPHERTEXT));
    if ciphertexts[0] != ciphertexts[1] && fields.is_empty() {
        // The lab's made-up values are the same on both sides.
        let key = ["data", "spec"].into_iter().find(|key| !after[key].is_null()).unwrap_or_default();
        fields.push(Field { pointer: format!("/{key}"), before: Field::HIDDEN.into(), after: Field::HIDDEN.into() });
    }
    fields
}

/// Without what Kubernetes, Flux and the lab keep up to date themselves.
fn declared(object: &Object) -> Value {
    let mut declared = Value::clone(object);
    declared["status"].take();
    declared["metadata"] = json!({"ownerReferences": object["metadata"]["ownerReferences"]});
    for key in ["labels", "annotations"] {
        let mut entries = object["metadata"][key].as_object().cloned().unwrap_or_default();
        entries.retain(|name, _| !name.starts_with(marks::PREFIX) && name != flux::REQUESTED_AT);
        declared["metadata"][key] = entries.into();
    }
    declared
}

fn compare(pointer: String, before: &Value, after: &Value, fields: &mut Vec<Field>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys()).sorted().dedup() {
                let escaped = key.replace('~', "~0").replace('/', "~1");
                compare(format!("{pointer}/{escaped}"), &before[key], &after[key], fields);
            }
        }
        (Value::Array(old), Value::Array(new)) => compare_items(&pointer, old, new, fields),
        _ => fields.push(Field { pointer, before: before.clone(), after: after.clone() }),
    }
}

/// An item that is put in front does not make all the others differ.
fn compare_items(pointer: &str, old: &[Value], new: &[Value], fields: &mut Vec<Field>) {
    let identity = |item: &Value| item.get("name").unwrap_or(item).to_string();
    let [old_ids, new_ids] = [old, new].map(|items| items.iter().map(identity).collect_vec());
    for run in capture_diff_slices(Algorithm::Myers, &old_ids, &new_ids) {
        let (tag, old_range, new_range) = run.as_tag_tuple();
        let are_other_items = tag == DiffTag::Replace && old[old_range.start].get("name").is_some();
        let pairs = if are_other_items && old_range.len() != new_range.len() {
            old_range.map(EitherOrBoth::Left).chain(new_range.map(EitherOrBoth::Right)).collect_vec()
        } else {
            old_range.zip_longest(new_range).collect_vec()
        };
        for pair in pairs {
            let (from, to) = pair.left_and_right();
            let position = to.or(from).unwrap_or_default();
            let (before, after) = (from.map_or(&Value::Null, |at| &old[at]), to.map_or(&Value::Null, |at| &new[at]));
            compare(format!("{pointer}/{position}"), before, after, fields);
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::model::yaml;

    #[rstest]
    #[case(
        "{spec: {a: 1, b: 1}, status: {a: 1}}",
        "{spec: {a: 2, c: 1}}",
        "/spec/a 1 2, /spec/b 1 null, /spec/c null 1"
    )]
    #[case("{metadata: {uid: 1}}", "{metadata: {uid: 2, labels: {a/b: 1}}}", "/metadata/labels/a~1b null 1")]
    #[case("{args: [1, 2]}", "{args: [0, 1, 3]}", "/args/0 null 0, /args/2 2 3")]
    #[case(
        "{env: [{name: 1, value: 1}]}",
        "{env: [{name: 0}, {name: 1, value: 2}]}",
        r#"/env/0 null {"name":0}, /env/1/value 1 2"#
    )]
    fn only_what_differs_is_listed(#[case] before: &str, #[case] after: &str, #[case] expected: &str) {
        let fields = objects(&yaml::parse(before).unwrap(), &yaml::parse(after).unwrap());
        let listed = fields.iter().map(|Field { pointer, before, after }| format!("{pointer} {before} {after}"));
        assert_eq!(listed.collect_vec().join(", "), expected);
    }
}
