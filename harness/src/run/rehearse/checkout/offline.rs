//! Changes the files so that Flux can build them with no key and no network.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::charts;
use super::settings::Settings;
use super::snapshot::texts;
use crate::flux::kustomize::opts_out_of_decryption;
use crate::judge::rehearsal::ENCRYPTED;
use crate::model::text::sha256;
use crate::model::tree::{Tree, join};
use crate::model::yaml;
use crate::render::overlay;

const CIPHERTEXT: &str = "ENC[AES256_GCM,";
/// kustomize takes the entries of these for the settings of its own plugins, which name further files.
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
/// These hold the user's data, which may well be a URL and is never fetched.
const DATA: [&str; 7] = ["literals", "annotations", "commonAnnotations", "labels", "commonLabels", "pairs", "metadata"];

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static REMOTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^\s*([^=\s]*=)?(git::|git@|github\.com[:/]|[a-z][a-z0-9+.-]*://)").unwrap());

pub struct Offline {
    pub tree: Tree,
    /// The files whose encrypted values were replaced.
    pub decrypted: BTreeSet<String>,
    /// Each kustomization.yaml that lost entries, with those.
    pub trimmed: BTreeMap<String, Vec<String>>,
}

pub fn prepare(original: &Tree, settings: &Settings) -> Offline {
    let mut offline = Offline { tree: original.clone(), decrypted: BTreeSet::new(), trimmed: BTreeMap::new() };
    for (path, content) in original.files() {
        let text = String::from_utf8_lossy(content);
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if overlay::FILE_NAMES.contains(&name) {
            if may_name_a_remote(&text) || PLUGIN_LISTS.iter().any(|key| text.to_lowercase().contains(key)) {
                let (local, dropped) = without_remotes(&text, folder, original);
                offline.tree.insert(path, local);
                offline.trimmed.extend((!dropped.is_empty()).then(|| (path.into(), dropped)));
            }
        } else if charts::DESCRIPTIONS.contains(&name) {
            offline.tree.insert(path, charts::without_remote_dependencies(&text));
        } else if text.contains(CIPHERTEXT)
            && let Some(plain) = with_stand_in_values(&text, settings)
        {
            offline.tree.insert(path, plain);
            offline.decrypted.insert(path.into());
        }
    }
    offline
}

/// Takes the place of a Kustomization's `decryption`.
pub fn decrypting_patch() -> Value {
    let target = json!({"kind": "Secret", "annotationSelector": format!("{ENCRYPTED}=true")});
    let path = format!("/metadata/annotations/{}", ENCRYPTED.replace('/', "~1"));
    json!({"target": target, "patch": json!([{"op": "remove", "path": path}]).to_string()})
}

/// YAML can also spell a URL with escapes, in base64 or in UTF-16. Any other file stays byte for byte as it is.
fn may_name_a_remote(text: &str) -> bool {
    let lines = text.split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']);
    let signs = ["://", "git@", "github.com", "\\", "!!", "!<", "%TAG"];
    text.contains('\0')
        || lines.filter(|it| !it.trim_start().starts_with('#')).any(|it| signs.iter().any(|sign| it.contains(sign)))
}

/// As JSON, so that Flux reads just what was checked here.
fn without_remotes(text: &str, folder: &str, tree: &Tree) -> (String, Vec<String>) {
    let Ok(mut kustomization) = yaml::first_leniently(text) else {
        // Flux will say what is wrong with it.
        return (text.replace(['\\', '!', '\0'], "").replace("://", ":"), Vec::new());
    };
    overlay::numbers_to_text(&mut kustomization);
    let mut dropped = Vec::new();
    let lists = kustomization.as_object_mut().into_iter().flatten();
    for (_, list) in lists.filter(|(key, _)| PLUGIN_LISTS.iter().any(|it| is_key(key, it))) {
        let entries = list.as_array().into_iter().flatten().cloned();
        let (local, others): (Vec<_>, Vec<_>) = entries.partition(|entry| is_local_plugin(entry, folder, tree));
        dropped.extend(others.iter().flat_map(texts).map(String::from));
        *list = local.into();
    }
    drop_remotes(&mut kustomization, &mut dropped);
    (kustomization.to_string(), dropped)
}

/// Go folds the case of a key, and with it the long s.
fn is_key(written: &str, key: &str) -> bool {
    written.to_uppercase() == key.to_uppercase()
}

/// A folder is refused, since its build could put a URL together.
fn is_local_plugin(entry: &Value, folder: &str, tree: &Tree) -> bool {
    let entry = entry.as_str().unwrap_or_default();
    let path = join(folder, entry);
    let text = tree.file(&path).map_or(entry.into(), |content| String::from_utf8_lossy(content));
    let is_local = |settings: &crate::model::object::Object| {
        let mut dropped = Vec::new();
        drop_remotes(&mut Value::clone(settings), &mut dropped);
        dropped.is_empty()
    };
    let is_plain = !text.contains("!!") && !text.contains(CIPHERTEXT);
    !tree.has_folder(&path) && is_plain && yaml::objects(&text).is_ok_and(|all| all.iter().all(is_local))
}

fn drop_remotes(value: &mut Value, dropped: &mut Vec<String>) {
    let mut is_kept = |entry: &Value| {
        let mut paths =
            entry.as_object().into_iter().flatten().filter(|(key, _)| is_key(key, "path")).map(|(_, it)| it);
        let is_remote = |it: &&Value| it.as_str().is_some_and(|text| REMOTE.is_match(text));
        let remote = Some(entry).filter(is_remote).or_else(|| paths.find(is_remote));
        dropped.extend(remote.and_then(Value::as_str).map(String::from));
        remote.is_none()
    };
    let inner = match value {
        Value::Array(items) => {
            items.retain(is_kept);
            items.iter_mut().collect_vec()
        }
        Value::Object(fields) => {
            fields.retain(|key, field| DATA.contains(&key.as_str()) || is_kept(field));
            fields.iter_mut().filter(|(key, _)| !DATA.contains(&key.as_str())).map(|(_, field)| field).collect()
        }
        _ => Vec::new(),
    };
    inner.into_iter().for_each(|value| drop_remotes(value, dropped));
}

/// `None` if SOPS has not encrypted it.
fn with_stand_in_values(text: &str, settings: &Settings) -> Option<String> {
    if text.contains("sops_mac=") {
        let entries = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| !key.starts_with("sops_"));
        let plain = |(key, value): (&str, &str)| {
            format!("{key}={}\n", if value.starts_with(CIPHERTEXT) { settings.value_of(key) } else { value.into() })
        };
        return Some(entries.map(plain).collect());
    }
    let documents = yaml::documents(text).ok().filter(|all| all.iter().any(|it| it["sops"].is_object()))?;
    let plain = |mut document: Value| {
        let digest = sha256(document.to_string());
        document.as_object_mut().map(|fields| fields.remove("sops"));
        let is_secret = document["kind"] == "Secret";
        for (key, field) in document.as_object_mut().into_iter().flatten() {
            replace_values(key, field, is_secret && key == "data", settings);
        }
        let has_room = |it: &Value| it.is_object() && (it["annotations"].is_null() || it["annotations"].is_object());
        if has_room(&document["metadata"]) {
            // The values stand for any, so this is what shows that they have changed.
            document["metadata"]["annotations"]["fluxquake.invalid/ciphertext"] = digest.into();
            if is_secret && !opts_out_of_decryption(&document.clone().into()) {
                document["metadata"]["annotations"][ENCRYPTED] = "true".into();
            }
        }
        document.to_string()
    };
    Some(documents.into_iter().map(plain).join("\n---\n"))
}

fn replace_values(key: &str, value: &mut Value, is_base64: bool, settings: &Settings) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| replace_values(key, item, is_base64, settings)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, it)| replace_values(key, it, is_base64, settings)),
        Value::String(text) if text.starts_with(CIPHERTEXT) => {
            *value = match text.rsplit(':').next() {
                Some("int]" | "float]") => json!(1),
                Some("bool]") => json!(false),
                _ if is_base64 => BASE64.encode(settings.value_of(key)).into(),
                _ => settings.value_of(key).into(),
            };
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("resources: [a.yaml, 'http://remote/x.yaml']")]
    #[case("resources: [a.yaml, github.com/remote/repo//base?ref=v1]")]
    #[case(r#"resources: [a.yaml, "http:\x2f/remote/x.yaml"]"#)]
    #[case("# A comment\rresources: [a.yaml, 'HTTP://remote/x.yaml']")]
    #[case("{resources: [a.yaml], patches: [{PATH: 'http://remote/x.yaml'}]}")]
    #[case("{resources: [a.yaml], openapi: {path: 'http://remote/x.json'}}")]
    #[case("{resources: [a.yaml], configMapGenerator: [{name: a, files: ['key=http://remote/x']}]}")]
    #[case("{resources: [a.yaml], transformers: [plugin.yaml]}")]
    #[case("{resources: [a.yaml], transformers: ['{kind: PatchTransformer, path: \"http://remote/x\"}']}")]
    #[case("{resources: [a.yaml], Transformers: [folder]}")]
    fn what_kustomize_would_fetch_is_dropped(#[case] text: &str) {
        let plugin = "{apiVersion: builtin, kind: PatchTransformer, path: 'http://remote/x.yaml'}";
        let tree = Tree::of(&[("kustomization.yaml", text), ("plugin.yaml", plugin), ("folder/a.yaml", "")]);
        let offline = prepare(&tree, &Settings::default());
        let left = String::from_utf8_lossy(offline.tree.file("kustomization.yaml").unwrap());
        assert!(
            left.contains("a.yaml") && ["remote", "plugin", "folder"].iter().all(|it| !left.contains(it)),
            "{left}"
        );
        assert_eq!(offline.trimmed["kustomization.yaml"].len(), 1);
    }

    #[rstest]
    #[case("# yaml-language-server: $schema=https://example.invalid/schema\nimages: [{newTag: 1.10}]", "1.10")]
    #[case("configMapGenerator: [{literals: ['URL=https://example.invalid']}]", "URL=https://example.invalid")]
    #[case("patches: [{patch: '[{value: https://example.invalid}]'}]", "https://example.invalid")]
    fn a_url_that_is_only_data_stays(#[case] text: &str, #[case] kept: &str) {
        let offline = prepare(&Tree::of(&[("kustomization.yaml", text)]), &Settings::default());
        assert!(String::from_utf8_lossy(offline.tree.file("kustomization.yaml").unwrap()).contains(kept));
        assert!(offline.trimmed.is_empty());
    }

    #[test]
    fn a_value_stands_in_by_its_key_and_not_by_its_ciphertext() {
        let secret =
            |cipher| format!("{{kind: Secret, stringData: {{A: '{CIPHERTEXT}{cipher},type:str]'}}, sops: {{}}}}");
        let [first, second] = ["x", "y"].map(|cipher| with_stand_in_values(&secret(cipher), &Settings::default()));
        assert!(first == second && first.is_some_and(|it| !it.contains("ENC[") && !it.contains("sops")));
    }
}
