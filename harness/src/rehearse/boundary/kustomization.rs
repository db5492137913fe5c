//! Keeps a kustomization.yaml from fetching anything.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::model::json::texts;
use crate::model::rehearsal::GapKind;
use crate::model::text::decode_lossy;
use crate::model::tree::{Tree, join};
use crate::model::yaml;

/// kustomize takes the entries of these for the settings of its own plugins, which name further files.
pub const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
/// These hold the user's data, which may well be a URL and is never fetched.
const DATA: [&str; 7] = ["literals", "annotations", "commonAnnotations", "labels", "commonLabels", "pairs", "metadata"];
/// No text can name a remote file or a plugin without one of these, however it is parsed.
const SIGNS_OF_A_FETCH: [&str; 9] = ["://", "::", "@", "github.com", "\\", "!", "\0", "ators", "formers"];
/// Flux builds nothing from this, and does not fail.
const EMPTY: &str = "resources: []";

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static REMOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s*([^=\s]*=)?(git::|[\w-]+@[\w.-]+:[^\s@]*/|git@|github\.com[:/]|[a-z][a-z0-9+.-]*://)").unwrap()
});

/// The text that Flux gets, and what is missing from it. What can be parsed becomes JSON, so that Flux reads just
/// what was checked here.
pub fn without_remotes(text: &str, folder: &str, tree: &Tree) -> (String, Option<GapKind>) {
    let mut kustomization = match yaml::first_as_yaml_1_1(text) {
        Ok(Value::Null) => return (String::new(), None),
        Ok(kustomization) => kustomization,
        Err(error) if error.is_past_limits() => return (EMPTY.into(), Some(GapKind::TooComplex)),
        Err(_) => return unparsed(text),
    };
    let mut dropped = Vec::new();
    for (key, list) in kustomization.as_object_mut().into_iter().flatten() {
        if let Some(entries) = list.as_array_mut()
            && PLUGIN_LISTS.iter().any(|name| is_key(key, name))
        {
            let others = entries.extract_if(.., |entry| !is_local_plugin(entry, folder, tree)).collect_vec();
            dropped.extend(others.iter().flat_map(texts).map(String::from));
        }
    }
    drop_remotes(&mut kustomization, &mut dropped);
    (kustomization.to_string(), (!dropped.is_empty()).then_some(GapKind::Remote(dropped)))
}

/// Flux may say what is wrong with the file, if it cannot possibly make Flux fetch anything.
fn unparsed(text: &str) -> (String, Option<GapKind>) {
    let lines = text.lines().map(|line| if line.trim_start().starts_with('#') { "" } else { line });
    let uncommented = lines.collect_vec().join("\n");
    let folded = uncommented.to_uppercase();
    if SIGNS_OF_A_FETCH.iter().any(|sign| folded.contains(&sign.to_uppercase())) {
        (EMPTY.into(), Some(GapKind::Unreadable))
    } else {
        (uncommented, None)
    }
}

/// Go folds the case of a key, and with it the long s.
fn is_key(written: &str, key: &str) -> bool {
    written.to_uppercase() == key.to_uppercase()
}

/// A folder is refused, since its build could put a URL together.
fn is_local_plugin(entry: &Value, folder: &str, tree: &Tree) -> bool {
    let entry = entry.as_str().unwrap_or_default();
    let path = join(folder, entry);
    let text = tree.file(&path).map_or(entry.into(), |content| decode_lossy(content));
    if tree.has_folder(&path) || text.contains("!!") || text.contains("ENC[") {
        return false;
    }
    let Ok(documents) = yaml::documents(&text) else { return false };
    let mut dropped = Vec::new();
    drop_remotes(&mut documents.into(), &mut dropped);
    dropped.is_empty()
}

fn drop_remotes(value: &mut Value, dropped: &mut Vec<String>) {
    let mut is_kept = |entry: &Value| {
        let remote = remote_in(entry);
        dropped.extend(remote.map(String::from));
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
    for value in inner {
        drop_remotes(value, dropped);
    }
}

/// The entry itself or its `path`, if that is remote.
fn remote_in(entry: &Value) -> Option<&str> {
    let paths = entry.as_object().into_iter().flatten().filter(|(key, _)| is_key(key, "path")).map(|(_, path)| path);
    [entry].into_iter().chain(paths).filter_map(Value::as_str).find(|text| REMOTE.is_match(text))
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
        let (left, gap) = without_remotes(text, "", &Tree::of(&[("plugin.yaml", plugin), ("folder/a.yaml", "")]));
        assert!(left.contains("a.yaml"), "{left}");
        assert!(["remote", "plugin", "folder"].iter().all(|word| !left.contains(word)), "{left}");
        assert!(matches!(gap, Some(GapKind::Remote(dropped)) if dropped.len() == 1));
    }

    #[rstest]
    #[case("configMapGenerator: [{literals: ['URL=https://example.invalid']}]", "URL=https://example.invalid")]
    #[case("patches: [{patch: '[{value: https://example.invalid}]'}]", "https://example.invalid")]
    #[case("generatorOptions: {disableNameSuffixHash: yes}", ":true")]
    #[case("images: [{name: a, newTag: 'yes'}]", "\"yes\"")]
    #[case::flux_names_the_mistake("# schema: https://example.invalid\nresources: [a.yaml", "resources: [a.yaml")]
    fn all_else_keeps_its_meaning(#[case] text: &str, #[case] kept: &str) {
        let (left, gap) = without_remotes(text, "", &Tree::default());
        assert!(left.contains(kept) && gap.is_none(), "{left}");
    }

    #[rstest]
    fn what_cannot_be_parsed_and_might_fetch_is_refused(
        #[values("resources: ['http://remote'", r#"resources: ["http:\x2f/remote""#, "Transformers: [a")] text: &str,
    ) {
        assert_eq!(without_remotes(text, "", &Tree::default()), (EMPTY.into(), Some(GapKind::Unreadable)));
    }
}
