//! All that goes into a build: manifests, kustomization.yaml files, and patches, also those that are written as text.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::revision::Revision;
use crate::model::json::keyed_texts;
use crate::model::object::Object;
use crate::model::text::decode_lossy;
use crate::model::yaml;
use crate::rehearse::boundary::PLUGIN_LISTS;
use crate::render::overlay;

/// A parent may patch its children's patches, and theirs.
const MAX_NESTING: usize = 5;
/// What a JSON patch sets if it takes its value from another field.
const ANY: &str = "${ANY}";

/// A JSON patch becomes the partial manifest that it amounts to, so all parts can be searched in the same way.
pub fn of_files(paths: &BTreeSet<String>, revision: &Revision) -> Vec<Object> {
    let mut parts = Vec::new();
    for path in paths {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let documents = revision.documents_in(path);
        if overlay::FILE_NAMES.contains(&name) {
            let kustomization = overlay::read(revision.tree(), folder).ok().flatten();
            add(Value::from(kustomization.unwrap_or_default()).into(), 0, &mut parts);
        } else if !documents.is_empty() {
            documents.iter().for_each(|document| add(document.clone(), 0, &mut parts));
        } else if let Some(content) = revision.tree().file(path) {
            add_text(&decode_lossy(content), 0, &mut parts);
        }
    }
    parts
}

/// The value itself, and the patches in it.
pub fn of_value(value: Value) -> Vec<Object> {
    let mut parts = Vec::new();
    add(value.into(), 0, &mut parts);
    parts
}

fn add(part: Object, depth: usize, parts: &mut Vec<Object>) {
    if part["kind"] != "CustomResourceDefinition" && depth < MAX_NESTING {
        let holds_yaml = |key: &&str| ["patch", "patchesStrategicMerge"].contains(key) || PLUGIN_LISTS.contains(key);
        let patches = keyed_texts(&part).into_iter().filter(|(key, _)| holds_yaml(key));
        patches.for_each(|(_, text)| add_text(text, depth + 1, parts));
    }
    parts.push(part);
}

fn add_text(text: &str, depth: usize, parts: &mut Vec<Object>) {
    let patches = match yaml::first_leniently(text) {
        Ok(Value::Array(operations)) => operations.iter().filter_map(as_partial_manifest).collect(),
        _ => yaml::objects_leniently(text).unwrap_or_default(),
    };
    patches.into_iter().for_each(|patch| add(patch, depth, parts));
}

fn as_partial_manifest(operation: &Value) -> Option<Object> {
    let mut value = match operation["op"].as_str()? {
        "add" | "replace" => operation["value"].clone(),
        "copy" | "move" => ANY.into(),
        _ => return None,
    };
    for key in operation["path"].as_str()?.rsplit('/').filter(|key| !key.is_empty()) {
        let is_position = key == "-" || key.parse::<usize>().is_ok();
        value = if is_position { json!([value]) } else { json!({key: value}) };
    }
    Some(value.into())
}
