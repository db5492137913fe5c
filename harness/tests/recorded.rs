//! Judges histories of real runs with helm-controller, so that the judge is tested where that cannot be had.
//!
//! To record them anew, run the scenarios in `tests/recorded` with `--helm` and `--results`, and keep each `history.json`.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use itertools::Itertools;
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::tempdir;

fn read(name: &str) -> Value {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/recorded/{name}.json"));
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// Each invariant that fails, with its causes. What the run itself had found is forgotten first.
fn judge(mut saved: Value) -> String {
    let folder = tempdir().unwrap();
    saved["history"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|it| _ = it.pointer_mut("/event/checked/failure").map(Value::take));
    json_patch::merge(&mut saved["run"], &json!({"saved": "run", "failed": [], "findings": [], "known": []}));
    fs::create_dir(folder.path().join("run")).unwrap();
    fs::write(folder.path().join("run/history.json"), saved.to_string()).unwrap();
    let parts = json!([{"plan": "", "shard": "1/1", "runs": 1}]);
    let results = json!({"format": 1, "fluxquake": "", "parts": parts, "runs": [saved["run"]]});
    fs::write(folder.path().join("results.json"), results.to_string()).unwrap();

    let mut report = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
    let output = report.arg("report").arg(folder.path()).args(["--rejudge", "--output=json"]).output().unwrap();
    let results: Value = serde_json::from_slice(&output.stdout).unwrap();
    let run = &results["runs"][0];
    assert!(["pass", "fail"].contains(&run["outcome"].as_str().unwrap_or_default()), "{results}");
    let causes =
        |finding: &Value| finding["objects"].as_array().unwrap().iter().map(|it| text(&it["cause"])).unique().join(" ");
    run["findings"].as_array().unwrap().iter().map(|it| format!("{}: {}", text(&it["check"]), causes(it))).join("; ")
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

#[rstest]
#[case("refused-delete-v1.4.5", "no-orphan: dropped-from-inventory")]
#[case("refused-delete", "")]
#[case("chart-renamed", "no-wrong-delete: declared; no-data-loss: data-lost")]
#[case("adopted-then-rolled-back", "no-wrong-delete: adopted; no-data-loss: data-lost")]
#[case("cleanup-ignores-keep", "no-wrong-delete: protected")]
#[case(
    "taken-by-another-release",
    "no-wrong-delete: owned-by-another; no-data-loss: data-lost; honest-status: missing"
)]
#[case("account-goes-first", "no-orphan: owner-deleted")]
#[case("existing-crd-overwritten", "no-overwrite: overwritten")]
#[case("post-renderer-lost", "in-sync: out-of-sync")]
#[case("crd-removed-first", "no-stuck-finalizer: not-released")]
#[case("outside-the-release", "")]
#[case("dependency-first", "")]
#[case("unhealthy-workload", "")]
#[case("values-from-everywhere", "")]
fn finds_the_harm_and_no_other(#[case] name: &str, #[case] expected: &str) {
    assert_eq!(judge(read(name)), expected);
}

/// No release has these bugs, so the history is given a spec that helm-controller has then ignored.
#[rstest]
#[case("values-from-everywhere", json!({"suspend": true}), "suspension-holds: suspended")]
#[case("values-from-everywhere", json!({"serviceAccountName": "tenant"}), "right-identity: not-impersonated")]
#[case("values-from-everywhere", json!({"dependsOn": [{"name": "absent"}]}), "dependencies-first: dependency-not-ready")]
#[case("unhealthy-workload", json!({"upgrade": {"disableWait": false}}), "honest-status: unhealthy")]
fn notices_a_field_that_is_ignored(#[case] name: &str, #[case] spec: Value, #[case] expected: &str) {
    let mut saved = read(name);
    let objects =
        saved["history"].as_array_mut().unwrap().iter_mut().filter_map(|it| it.pointer_mut("/event/object/object"));
    objects.filter(|it| it["kind"] == "HelmRelease").for_each(|release| json_patch::merge(&mut release["spec"], &spec));
    assert_eq!(judge(saved), expected);
}
