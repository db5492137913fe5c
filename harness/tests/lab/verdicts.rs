//! Each outcome, from real controllers.

use crate::bench::{Bench, SYNCED};

#[test]
fn the_refused_delete_orphans_on_the_old_release_only() {
    let bench = Bench::new();
    let report = bench.run(&["prune/refused-delete", "prune/refused-delete-webhook", "--kustomize", "v1.7.3,v1.10.3"]);
    let known = ["known: still-tracked pruned-after-lift no-orphan", "known: still-tracked pruned no-orphan"];
    assert_eq!(report.verdicts(), [known[0], "pass", known[1], "pass"]);
    assert_eq!(report.exit, 0);
    for evidence in
        ["DELETE ConfigMap/app/app-1a   422, fault \"block\"", "   403, fault \"block\"", "inventory 3 -> 1"]
    {
        assert!(report.printed.contains(evidence), "{evidence}");
    }
}

#[test]
fn a_program_is_judged_as_the_version_that_it_stands_for() {
    let bench = Bench::new();
    let installed = bench.command().args(["tools", "path", "kustomize=v1.7.3"]).output().unwrap().stdout;
    std::os::unix::fs::symlink(String::from_utf8(installed).unwrap().trim(), bench.path().join("manager")).unwrap();

    let report = bench.run(&["prune/refused-delete-webhook", "--kustomize", "./manager@v1.7.3,./manager@v1.10.3"]);
    let failed = "still-tracked pruned no-orphan";
    assert_eq!(report.verdicts(), [format!("known: {failed}"), format!("fail: {failed}")]);
    assert_eq!(report.exit, 1);
}

#[test]
fn a_declared_failure_has_to_happen_unless_declarations_are_ignored() {
    let bench = Bench::new();
    bench.scenario("s", "known: [{fails: [no-orphan]}]", SYNCED);
    let report = bench.run(&["s.yaml"]);
    assert_eq!((report.verdicts(), report.exit), (vec!["unexpected-pass".into()], 1));
    assert_eq!(bench.run(&["s.yaml", "--ignore-known"]).exit, 0);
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
