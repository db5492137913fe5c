//! What earlier releases wrote has to open, whole. `tests/stored/format-1` is from commit 5f66c76. Its
//! `settings.yaml` and `results-of-*`, and `tests/stored/format-2`, are from commit 54d57fc. `model/snapshot.rs` opens
//! the snapshot.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use rstest::rstest;
use serde_json::Value;
use tempfile::tempdir;

fn stored(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// With the runs in the order that `report` gives them.
fn read(path: &Path) -> Value {
    let mut results: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    results["runs"].as_array_mut().unwrap().sort_by_key(|run| run["scenario"].as_str().map(String::from));
    results
}

fn report(folder: &Path, results: &Path, flags: &[&str], exit: i32) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
    command.current_dir(folder).arg("report").arg(results).arg("--output=json").args(flags);
    serde_json::from_slice(&command.assert().code(exit).get_output().stdout).unwrap()
}

/// A later release may add fields. It names a run's folder from wherever the results are now.
fn assert_keeps(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(fields), _) => {
            let kept = fields.iter().filter(|(key, _)| *key != "saved");
            kept.for_each(|(key, field)| assert_keeps(field, &new[key], &format!("{at}/{key}")));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new, at));
        }
        _ => assert_eq!(old, new, "{at}"),
    }
}

#[rstest]
#[case("results", 0)]
#[case("results-of-a-workload", 0)]
#[case("results-of-a-gate", 1)]
fn results_of_format_1_open_whole_with_a_timeline_for_each_run(#[case] name: &str, #[case] exit: i32) {
    let (folder, results) = (tempdir().unwrap(), stored("tests/stored/format-1").join(name));
    let (old, new) = (read(&results.join("results.json")), report(folder.path(), &results, &["--html=page"], exit));
    assert_keeps(&old, &new, "");
    let page = fs::read_to_string(folder.path().join("page")).unwrap();
    assert_eq!(page.matches("<svg").count(), old["runs"].as_array().unwrap().len());
}

#[rstest]
#[case("results", 0)]
#[case("results-of-a-workload", 0)]
#[case("results-of-a-gate", 1)]
fn histories_of_format_1_are_judged_as_they_were(#[case] name: &str, #[case] exit: i32) {
    let (folder, results) = (tempdir().unwrap(), stored("tests/stored/format-1").join(name));
    let verdicts = |results: Value| -> Vec<_> {
        results["runs"].as_array().unwrap().iter().map(|run| [run["outcome"].clone(), run["failed"].clone()]).collect()
    };
    assert_eq!(
        verdicts(report(folder.path(), &results, &["--rejudge"], exit)),
        verdicts(read(&results.join("results.json")))
    );
}

#[test]
fn scenarios_and_matrix_files_of_format_1_are_valid() {
    let folder = stored("tests/stored/format-1");
    for arguments in [["check", "scenarios"], ["matrix", "matrix.yaml"]] {
        Command::new(env!("CARGO_BIN_EXE_fluxquake")).current_dir(&folder).args(arguments).assert().success();
    }
}

#[test]
fn scenarios_of_format_2_are_valid() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
    command.current_dir(stored("tests/stored/format-2")).args(["check", "scenarios"]).assert().success();
}

#[test]
fn a_folder_of_results_is_refused_if_one_of_them_has_only_histories() {
    let (folder, results) = (tempdir().unwrap(), stored("tests/stored/format-1/results"));
    std::os::unix::fs::symlink(&results, folder.path().join("whole")).unwrap();
    std::os::unix::fs::symlink(results.join("prune"), folder.path().join("killed")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
    command.arg("report").arg(folder.path()).assert().code(2).stderr(predicates::str::contains("killed holds"));
}
