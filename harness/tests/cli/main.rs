//! The commands that need no cluster.
#![allow(clippy::unwrap_used)]

mod limits;
mod machines;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::Value;
use tempfile::tempdir;

/// With no `PATH`, so that an attempt to install or start anything would show as another error.
fn fluxquake(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
    command.current_dir(folder).env_clear().env("FLUXQUAKE_CACHE", folder.join("cache"));
    command.env("FLUXQUAKE_INSTALL_FROM", "packages");
    command
}

fn json(command: &mut Command, exit: i32) -> Value {
    serde_json::from_slice(&command.args(["--output", "json"]).assert().code(exit).get_output().stdout).unwrap()
}

#[test]
fn a_gate_does_not_pass_a_helm_controller_that_no_scenario_runs() {
    let arguments = ["gate", "prune/refused-delete", "--baseline=helm=v1.4.5", "--candidate=helm=v1.5.5"];
    fluxquake(tempdir().unwrap().path()).args(arguments).assert().code(2).stderr(contains("none of these scenarios"));
}

#[test]
fn the_catalogue_is_built_in() {
    let folder = tempdir().unwrap();
    fluxquake(folder.path())
        .arg("list")
        .assert()
        .success()
        .stdout(contains("prune/refused-delete").and(contains("kc#1664")));
    let listed = json(fluxquake(folder.path()).args(["list", "prune/refused-delete"]), 0);
    assert_eq!(listed["format"], 1);
    assert_eq!(listed["scenarios"][0]["known"][0]["versions"], "kustomize <1.9.0");
}

#[test]
fn a_starter_is_valid_and_never_overwrites() {
    let folder = tempdir().unwrap();
    fluxquake(folder.path()).args(["new", "my case"]).assert().success();
    fluxquake(folder.path()).args(["check", "my case.yaml"]).assert().success();

    fs::write(folder.path().join("my case.yaml"), "mine").unwrap();
    fluxquake(folder.path()).args(["new", "my case"]).assert().code(2).stderr(contains("already exists"));
    assert_eq!(fs::read_to_string(folder.path().join("my case.yaml")).unwrap(), "mine");
}

#[rstest]
fn a_bad_file_is_refused_before_anything_starts(#[values("check", "run")] command: &str) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("bad.yaml"), "format: 1\ntitle: t\nsteps:\n  - reconcil: apps\n").unwrap();
    let complaint = contains("bad.yaml:4").and(contains("- reconcil: apps")).and(contains("did you mean `reconcile`?"));
    fluxquake(folder.path()).args([command, "bad.yaml"]).assert().code(2).stderr(complaint);
    assert!(!folder.path().join("cache").exists());
}

#[test]
fn check_reports_every_file() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.yml"), "\u{feff}---\r\nformat: 1\r\ntitle: t\r\nsteps: [reconcile: a]\r\n")
        .unwrap();
    fs::write(folder.path().join("b.yaml"), "format: 3\nnovelty: true\n").unwrap();
    fs::write(folder.path().join("c.yaml"), b"format: 1\ntitle: caf\xe9\n").unwrap();
    let report = json(fluxquake(folder.path()).args(["check", "."]), 2);
    assert_eq!(report["valid"][0], "./a.yml");
    assert!(report["errors"][0].as_str().unwrap().contains("reads formats 1 and 2, not 3"));
    assert!(report["errors"][1].as_str().unwrap().contains("line 2 is not UTF-8"));
}

#[rstest]
#[case::size(format!("tags: [{}]", "a".repeat(33 << 20)), "larger than 32 MiB")]
#[case::nesting(format!("steps: [patch: {{object: A/b, merge: {{a: {}}}}}]", "[".repeat(100) + &"]".repeat(100)), "may nest 64")]
#[case::aliases(format!("steps: [patch: {{object: A/b, merge: {{a0: &a0 [x]{}}}}}]", alias_bomb()), "aliases may expand")]
fn a_file_beyond_the_limits_is_refused(#[case] body: String, #[case] why: &str) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("s.yaml"), format!("format: 1\ntitle: t\n{body}")).unwrap();
    let error = json(fluxquake(folder.path()).args(["check", "s.yaml"]), 2)["errors"][0].to_string();
    assert!(error.contains(why), "{error:.400}");
}

fn alias_bomb() -> String {
    (1..12).map(|level| format!(", a{level}: &a{level} [{}]", format!("*a{}, ", level - 1).repeat(9))).collect()
}

#[rstest]
#[case("rows: []", "m.yaml has no rows")]
#[case("rows: [{kustomise: []}]", "did you mean `kustomize`?")]
#[case("rows: [{scenarios: [refused-delet]}]", "Did you mean `refused-delete`?")]
#[case("rows: [{}]\nwaivers: [{scenario: a, check: b}]", "reason")]
fn a_bad_matrix_file_is_refused(#[case] body: &str, #[case] why: &str) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("m.yaml"), format!("format: 1\n{body}")).unwrap();
    fluxquake(folder.path()).args(["run", "--matrix=m.yaml"]).assert().code(2).stderr(contains(why));
}

#[rstest]
#[case(&["--budget=0s"], "--budget has to be more than zero")]
#[case(&["--budget=soon"], "`soon` is not a time")]
#[case(&["--budget=500000000000y"], "--budget is too long")]
#[case(&["--out=taken/below"], "cannot write findings to taken/below")]
#[case(&["workloads/renam"], "Did you mean `workloads/rename`?")]
fn explore_refuses_bad_input_before_it_installs_anything(#[case] arguments: &[&str], #[case] cause: &str) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("taken"), "").unwrap();
    fluxquake(folder.path()).arg("explore").args(arguments).assert().code(2).stderr(contains(cause));
}

#[test]
fn exploring_nothing_is_no_verdict() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("s.yaml"), "format: 1\ntitle: t\nneeds: {flux: '>=9'}\nsteps: [reconcile: a]")
        .unwrap();
    let whole = json(fluxquake(folder.path()).args(["explore", "s.yaml"]), 2);
    assert_eq!((&whole["plans"], &whole["findings"]), (&0.into(), &Value::Array(Vec::new())));
    assert_eq!(whole["workloads"][0]["skipped"], "needs flux >=9, and this is v2.8.8");
}

#[test]
fn skipping_everything_is_no_verdict() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("s.yaml"), "format: 1\ntitle: t\nneeds: {flux: '>=9'}\nsteps: [reconcile: a]")
        .unwrap();
    let run = &json(fluxquake(folder.path()).args(["run", "s.yaml"]), 2)["runs"][0];
    assert_eq!(run["outcome"], "skip");
    assert_eq!(run["message"], "needs flux >=9, and this is v2.8.8");
}

#[test]
fn lists_make_a_matrix_and_a_shard_takes_its_part() {
    let folder = tempdir().unwrap();
    let matrix = ["--kustomize", "1.7.3,v1.7.3,v1.10.3", "--source", "v1.10.1,v1.10.3", "--shard", "2/2"];
    let report = json(fluxquake(folder.path()).args(["run", "prune/refused-delete"]).args(matrix), 2);
    let runs = report["runs"].as_array().unwrap();
    let chosen: Vec<_> =
        runs.iter().map(|run| format!("{} {}", run["versions"]["kustomize"], run["versions"]["source"])).collect();
    assert_eq!(chosen, [r#""v1.7.3" "v1.10.3""#, r#""v1.10.3" "v1.10.3""#]);
    assert!(runs.iter().all(|run| run["outcome"] == "error"), "nothing can be installed without a client");
}

#[rstest]
#[case::documents("kind: Secret\nmetadata: {name: a, namespace: b}\n---\n---\nkind: Pod\nmetadata: {name: c}\n")]
#[case::list(
    "{kind: List, items: [{kind: Secret, metadata: {name: a, namespace: b}}, {kind: Pod, metadata: {name: c}}]}"
)]
#[case::json(r#"{"kind":"Secret","metadata":{"name":"a","namespace":"b"}} {"kind":"PodList","items":[{"metadata":{"name":"c"}}]}"#)]
fn status_reads_what_kubectl_prints(#[case] input: &str) {
    let folder = tempdir().unwrap();
    let objects = &json(fluxquake(folder.path()).args(["status", "-f", "-"]).write_stdin(input), 0)["objects"];
    let judged: Vec<_> = objects.as_array().unwrap().iter().map(|o| [&o["object"], &o["status"]]).collect();
    assert_eq!(judged, [["Secret/b/a", "Current"], ["Pod/c", "InProgress"]]);
}

#[test]
fn status_explains_what_is_malformed_and_goes_on() {
    let folder = tempdir().unwrap();
    let objects =
        "just text\n---\n{kind: Pod, status: {conditions: 7}}\n---\n{apiVersion: a/v1, kind: W, spec: {up: false}}";
    fs::write(folder.path().join("o.yaml"), objects).unwrap();
    fs::write(folder.path().join("e.yaml"), "[{apiVersion: a/v1, kind: W, failed: '!spec.up', current: spec.up}]")
        .unwrap();
    fluxquake(folder.path())
        .args(["status", "-f", "o.yaml", "--health-check-exprs", "e.yaml"])
        .assert()
        .success()
        .stdout(
            "object 1  Unknown      it is not an object\n\
         Pod       Unknown      status.conditions is not a list\n\
         W         Failed       `!spec.up` is true\n",
        );
    fluxquake(folder.path())
        .args(["status", "-f", "-"])
        .write_stdin("a: [")
        .assert()
        .code(2)
        .stderr(contains("line 1"));
}
