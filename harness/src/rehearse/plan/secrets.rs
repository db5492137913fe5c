//! The values of Secrets in a repository's files. kustomize quotes them in its errors before any Secret is applied.

use serde_json::Value;

use super::revision::{Revision, is_yaml};
use crate::judge::redact::Redactor;
use crate::model::json::{keyed_texts, texts};
use crate::model::text::decode_lossy;
use crate::model::tree::join;
use crate::model::yaml;
use crate::render::overlay;

pub fn teach(redactor: &mut Redactor, revision: &Revision) {
    for (path, content) in revision.tree().files() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if overlay::FILE_NAMES.contains(&name) {
            match overlay::read(revision.tree(), folder) {
                Ok(Some(kustomization)) => teach_document(redactor, &kustomization.into(), folder, revision),
                _ => teach_unparsed(redactor, &decode_lossy(content)),
            }
        } else if is_yaml(path) && revision.documents_in(path).is_empty() {
            teach_unparsed(redactor, &decode_lossy(content));
        }
        for document in revision.documents_in(path) {
            teach_document(redactor, document, folder, revision);
        }
    }
}

fn teach_document(redactor: &mut Redactor, document: &Value, folder: &str, revision: &Revision) {
    let file = |path: &str| revision.tree().file(&join(folder, path)).map(|content| decode_lossy(content));
    // A mistake in its `apiVersion` or its `kind` does not make it public.
    if document["kind"] == "Secret" || document["stringData"].is_object() {
        let as_secret = serde_json::json!({
            "apiVersion": "v1", "kind": "Secret", "data": document["data"], "stringData": document["stringData"],
        });
        redactor.learn_object(&as_secret.into());
    }

    let generators = document["secretGenerator"].as_array().map(Vec::as_slice);
    let generators = generators.unwrap_or(std::slice::from_ref(&document["secretGenerator"]));
    let plugin = (document["kind"] == "SecretGenerator").then_some(document);
    for (key, text) in generators.iter().chain(plugin).flat_map(keyed_texts) {
        match key.to_lowercase().as_str() {
            "name" | "namespace" | "type" | "behavior" | "kind" | "apiversion" => {}
            "env" | "envs" => {
                file(text).iter().flat_map(|text| text.lines()).for_each(|line| teach_pair(redactor, line))
            }
            "files" => file(text.rsplit('=').next().unwrap_or(text)).iter().for_each(|text| redactor.learn(text)),
            _ => teach_pair(redactor, text),
        }
    }

    let patches = [&document["patches"], &document["patchesJson6902"], &document["spec"]["patches"]];
    for patch in patches.into_iter().filter_map(Value::as_array).flatten() {
        let text = patch["patch"].as_str().map(Into::into).or_else(|| file(patch["path"].as_str()?));
        teach_patch(redactor, &text.unwrap_or_default(), patch["target"]["kind"] == "Secret", revision);
    }
    for inline in texts(&document["patchesStrategicMerge"]) {
        teach_patch(redactor, inline, false, revision);
    }
}

fn teach_patch(redactor: &mut Redactor, text: &str, is_for_a_secret: bool, revision: &Revision) {
    if !is_for_a_secret && !may_hold_a_secret(text) {
        return;
    }
    match yaml::first_leniently(text) {
        Ok(Value::Array(operations)) => {
            let touches_data = |path: &str| path.starts_with("/data") || path.starts_with("/stringData");
            for operation in operations.iter().filter(|operation| operation["path"].as_str().is_none_or(touches_data)) {
                redactor.learn_values(&operation["value"]);
            }
        }
        Ok(patch @ Value::Object(_)) => {
            if is_for_a_secret {
                redactor.learn_values(&patch["data"]);
            }
            teach_document(redactor, &patch, "", revision);
        }
        _ => teach_lines(redactor, text),
    }
}

/// A pair without `=` is all value.
fn teach_pair(redactor: &mut Redactor, pair: &str) {
    let value = pair.split_once('=').map_or(pair, |(_, value)| value);
    redactor.learn(value);
    redactor.learn(value.trim_matches(['"', '\'']));
}

fn teach_unparsed(redactor: &mut Redactor, text: &str) {
    // A chart's template has no values of its own.
    if may_hold_a_secret(text) && !text.contains("{{") {
        teach_lines(redactor, text);
    }
}

/// Without a structure to go by, whatever follows a key or a dash is taken for a value.
fn teach_lines(redactor: &mut Redactor, text: &str) {
    for part in text.split(['\n', ',', '{', '}', '[', ']']).filter(|part| !part.trim_end().ends_with(':')) {
        let (key, value) = part.split_once(": ").unwrap_or(("", part));
        if !["apiVersion", "kind", "name", "namespace", "type"].contains(&key.trim_start_matches([' ', '-'])) {
            teach_pair(redactor, value.trim().trim_start_matches("- "));
        }
    }
}

fn may_hold_a_secret(text: &str) -> bool {
    ["kind: Secret", "\"Secret\"", "stringData", "secretGenerator"].iter().any(|sign| text.contains(sign))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::model::history::History;
    use crate::model::tree::Tree;
    use crate::rehearse::boundary::files::Files;

    #[rstest]
    #[case("secretGenerator: [{name: db, literals: [password=Zq1-value]}]")]
    #[case("secretGenerator: [{name: db, literals: [Zq1-value]}]")]
    #[case("secretGenerator: {name: db, literal: 'password=Zq1-value'}")]
    #[case("secretGenerator: [{name: db, envs: [db.env]}]")]
    #[case("secretGenerator: [{name: db, files: [key=db.txt]}]")]
    #[case("secretGenerator: [{name: db, literals: [password=Zq1-value")]
    #[case("patches: [{patch: '{kind: Secret, stringData: {password: Zq1-value}}'}]")]
    #[case("patches: [{patch: '{stringData: {password: Zq1-value'}]")]
    #[case("patches: [{target: {kind: Secret}, patch: '[{op: add, path: /data/a, value: Zq1-value}]'}]")]
    fn a_value_is_hidden_wherever_kustomize_takes_it_from(#[case] kustomization: &str) {
        let files = [("a/kustomization.yaml", kustomization), ("a/db.env", "A=Zq1-value"), ("a/db.txt", "Zq1-value")];
        let mut redactor = Redactor::default();
        teach(&mut redactor, &Revision::new(Files { tree: Tree::of(&files), ..Files::default() }, None));
        let error = redactor.compile(&History::default()).unwrap().text("Secret db: invalid [Zq1-value]");
        assert!(!error.contains("Zq1") && error.contains("Secret db"), "{error}");
    }
}
