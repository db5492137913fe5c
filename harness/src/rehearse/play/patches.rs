//! Helm 3, and Helm 4 without server-side apply, update an object with a patch. The boundary can only adapt a whole
//! object, so the gate applies the patch itself, and passes on the difference that is left after adapting.

use serde_json::{Map, Value};

use crate::model::object::Object;

/// Whether it touches nothing that the boundary looks at, as when a controller adds its finalizer.
pub fn is_bookkeeping(patch: &Value) -> bool {
    let is_harmless = |field: &str| ["finalizers", "managedFields", "resourceVersion", "uid"].contains(&field);
    match patch {
        Value::Array(operations) => operations.iter().all(|operation| {
            let field = operation["path"].as_str().and_then(|path| path.strip_prefix("/metadata/"));
            field.is_some_and(is_harmless)
        }),
        Value::Object(fields) => fields.iter().all(|(key, inner)| {
            key == "metadata" && inner.as_object().is_some_and(|inner| inner.keys().all(|field| is_harmless(field)))
        }),
        _ => false,
    }
}

/// The kinds that are adapted have no list that a strategic patch would merge, so its directives can be dropped.
pub fn applied_to(object: &Object, patch: &Value) -> Object {
    let mut patched = Value::clone(object);
    json_patch::merge(&mut patched, &without_directives(patch));
    patched.into()
}

/// The merge patch that turns one value into the other.
pub fn between(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), between(old.get(key).unwrap_or(&Value::Null), value)));
    removed.chain(changed).collect::<Map<_, _>>().into()
}

fn without_directives(patch: &Value) -> Value {
    let Value::Object(fields) = patch else { return patch.clone() };
    let plain = fields.iter().filter(|(key, _)| !key.starts_with('$'));
    plain.map(|(key, value)| (key.clone(), without_directives(value))).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(json!({"metadata": {"finalizers": null, "resourceVersion": "7"}}), true)]
    #[case(json!([{"op": "replace", "path": "/metadata/managedFields", "value": []}]), true)]
    #[case(json!({"metadata": {"labels": {"a": "b"}}}), false)]
    #[case(json!({"metadata": {}, "spec": {}}), false)]
    #[case(json!([{"op": "add", "path": "/spec/url", "value": "x"}]), false)]
    fn only_bookkeeping_passes_unread(#[case] patch: Value, #[case] expected: bool) {
        assert_eq!(is_bookkeeping(&patch), expected);
    }

    #[test]
    fn the_patch_between_two_objects_leads_from_one_to_the_other() {
        let (old, new) = (json!({"a": {"b": 1, "c": [1]}, "d": 1, "e": 1}), json!({"a": {"c": [2]}, "d": {}, "e": 1}));
        assert_eq!(between(&old, &new), json!({"a": {"b": null, "c": [2]}, "d": {}}));
        assert_eq!(*applied_to(&old.clone().into(), &between(&old, &new)), new);
    }
}
