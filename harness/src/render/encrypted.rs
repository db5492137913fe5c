//! Finds what kustomize-controller decrypts.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::overlay;
use crate::lab::sources::sops::FileFormat;
use crate::model::tree::{Tree, join};

const COMMENT_RULES: [&str; 2] = ["encrypted_comment_regex", "unencrypted_comment_regex"];

/// Before the build: patches, and what a `secretGenerator` reads. A `configMapGenerator` gets the ciphertext.
pub fn sources(tree: &Tree, folder: &str) -> Result<BTreeMap<String, FileFormat>, String> {
    let (mut sources, mut visited, mut folders) = (BTreeMap::new(), HashSet::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        let Some(kustomization) = overlay::read(tree, &folder)?.map(Value::from) else { continue };
        let generators = || items(&kustomization["secretGenerator"]);
        let files = generators().flat_map(|it| texts(&it["files"])).map(|entry| {
            let (key, path) = entry.split_once('=').unwrap_or((entry, entry));
            (path, FileFormat::of(key).unwrap_or(FileFormat::Binary))
        });
        let envs = generators().flat_map(|it| texts(&it["envs"]));
        let envs = envs.map(|path| (path, FileFormat::of(path).unwrap_or(FileFormat::Dotenv)));
        let patches = items(&kustomization["patches"]).filter_map(|patch| patch["path"].as_str());
        let patches = patches.map(|path| (path, FileFormat::of(path).unwrap_or(FileFormat::Binary)));
        for (path, format) in files.chain(envs).chain(patches) {
            sources.entry(join(&folder, path)).or_insert(format);
        }
        let inner = texts(&kustomization["resources"]).chain(texts(&kustomization["components"]));
        folders.extend(inner.map(|path| join(&folder, path)).filter(|path| visited.insert(path.clone())));
    }
    sources.retain(|path, format| tree.file(path).is_some_and(|content| format.is_encrypted(content)));
    Ok(sources)
}

/// A SOPS file with only the encrypted values of a manifest, if comments said which those are. The build drops comments.
pub fn marked_by_comments(manifest: &Value) -> Option<Value> {
    let mut metadata = manifest["sops"].as_object()?.clone();
    COMMENT_RULES.iter().find_map(|rule| metadata.remove(*rule))?;
    let mut values = only_ciphertext(manifest);
    values["sops"] = metadata.into();
    Some(values)
}

fn only_ciphertext(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), only_ciphertext(field))).collect(),
        Value::Array(items) => items.iter().map(only_ciphertext).collect(),
        Value::String(text) if text.starts_with("ENC[") => value.clone(),
        _ => Value::Null,
    }
}

/// The manifest with those values decrypted. `plain` has no `sops`, and so neither has the result.
pub fn filled(manifest: &Value, plain: &Value) -> Value {
    match plain {
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), filled(&manifest[key], field))).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| filled(&manifest[at], item)).collect(),
        Value::Null => manifest.clone(),
        _ => plain.clone(),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_bases_and_leaves_config_maps_and_plain_files_alone() {
        let base = "{resources: [../app], secretGenerator: [{envs: [a, plain], files: [values.yaml=b]}], \
                    configMapGenerator: [{envs: [c]}]}";
        let (dotenv, yaml) = ("sops_mac=ENC[", "mac: ENC[");
        let tree = Tree::of(&[
            ("app/kustomization.yaml", "resources: [../base]"),
            ("base/kustomization.yaml", base),
            ("base/a", dotenv),
            ("base/b", yaml),
            ("base/c", dotenv),
            ("base/plain", "A=b"),
        ]);
        let expected = [("base/a".into(), FileFormat::Dotenv), ("base/b".into(), FileFormat::Yaml)];
        assert_eq!(sources(&tree, "app"), Ok(expected.into()));
    }
}
