//! Each outcome, from real controllers.

use crate::bench::{Bench, SYMLINK, SYNCED};

const LOST: &str = "workload-survives no-wrong-delete honest-status";

#[test]
fn a_bug_shows_on_the_old_release_only() {
    let report = Bench::new().run(&[SYMLINK, "--source", "v1.10.1,v1.10.3"]);
    assert_eq!((report.verdicts(), report.exit), (vec![format!("known: {LOST}"), "pass".into()], 0));
}

#[test]
fn a_program_is_judged_as_the_version_that_it_stands_for() {
    let bench = Bench::new();
    std::os::unix::fs::symlink(bench.program("source=v1.10.1"), bench.path().join("manager")).unwrap();

    let report = bench.run(&[SYMLINK, "--source", "./manager@v1.10.1,./manager@v1.10.3"]);
    assert_eq!(report.verdicts(), [format!("known: {LOST}"), format!("fail: {LOST}")]);
    assert_eq!(report.exit, 1);
}

#[test]
fn a_declared_failure_has_to_happen_unless_declarations_are_ignored() {
    let bench = Bench::new();
    bench.scenario("s", "known: [{fails: [no-orphan]}]", SYNCED);
    let report = bench.run(&["s.yaml"]);
    assert_eq!((report.verdicts(), report.exit), (vec!["unexpected-pass".into()], 1));
    let ignoring = bench.run(&["s.yaml", "--ignore-known"]);
    assert_eq!(ignoring.exit, 0);
    assert!(ignoring.runs[0]["again"].as_str().unwrap().ends_with(" --ignore-known"));
}

#[test]
fn a_fault_that_only_the_harnesss_probe_met_has_not_fired() {
    let bench = Bench::new();
    let steps = format!("{SYNCED}\n  - inject: {{name: idle, denyDelete: {{objects: ['*'], via: webhook}}}}");
    let report =
        bench.scenario("s", "", &format!("{steps}\n  - expect: {{id: x, gone: [Namespace/app]}}")).run(&["s.yaml"]);
    assert_eq!((report.verdicts(), report.exit), (vec!["error: x".into()], 2));
    assert!(report.printed.contains("\"idle\" never fired"));
}

#[test]
fn a_misspelt_kind_is_an_error_and_not_gone() {
    let report = Bench::new().scenario("s", "", "\n  - expect: {id: x, gone: [ConfgMap/app/a]}").run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["error"]);
    assert!(report.printed.contains("Did you mean ConfigMap?"));
}

#[test]
fn a_controller_that_cannot_start_is_an_error_with_its_last_words() {
    let bench = Bench::new();
    bench.executable("broken", "#!/bin/sh\necho no such flag; exit 3\n");
    let report = bench.scenario("s", "", SYNCED).run(&["s.yaml", "--kustomize", "./broken@v1.10.3"]);
    assert_eq!(report.verdicts(), ["error"]);
    assert!(report.printed.contains("kustomize-controller did not start (exit status: 3): no such flag"));
}

#[test]
fn the_starter_passes() {
    let bench = Bench::new();
    assert!(bench.command().args(["new", "starter"]).status().unwrap().success());
    assert_eq!(bench.run(&["starter.yaml"]).verdicts(), ["pass"]);
}
