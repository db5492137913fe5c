//! `explore`, on workloads that hold no hint of a fault.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::bench::{Bench, SYNCED, eventually, send};

fn explore(bench: &Bench, arguments: &[&str]) -> (i32, Value) {
    let report = bench.json(&[&["explore", "--out=found", "--jobs=2"], arguments].concat());
    (report.exit, report.json)
}

#[test]
fn a_finding_is_a_smaller_scenario_that_fails_only_for_its_fault() {
    let bench = Bench::new();
    let steps = "
  - commit:
      a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}'
      README.md: Beside the point.
  - kustomization: {name: apps}
  - expect: {id: upset-by-any-fault, kustomization: apps, reason: ReconciliationSucceeded}
  - delete: Kustomization/flux-system/apps";
    bench.scenario("s", "", steps);
    // The four failed writes come first, and one leaves `a` out of the inventory. A fast machine finds more after it.
    let (exit, json) = explore(&bench, &["s.yaml", "--budget=150s"]);
    assert_eq!(exit, 1);
    assert!(json["seconds"].as_f64().unwrap() < 165.0, "it went more than a tenth over its budget");
    let finding = &json["findings"][0];
    assert_eq!(finding["check"], "no-orphan");
    assert!(finding["run"]["title"].as_str().unwrap().ends_with("APPLY of ConfigMap/app/a is lost"), "{json}");

    let [scenario, report] = ["scenario", "report"].map(|key| finding[key].as_str().unwrap());
    let [text, report] = [scenario, report].map(|path| fs::read_to_string(bench.path().join(path)).unwrap());
    assert!(["README", "expect", "known"].iter().all(|word| !text.contains(word)), "{text}");
    assert!(report.contains(&text) && report.contains("ConfigMap/app/a   live"), "{report}");
    assert_eq!(bench.run(&[scenario, "--repeat=2"]).verdicts(), ["fail: no-orphan"; 2]);
    assert_eq!(bench.processes(), Vec::<std::path::PathBuf>::new());
}

#[test]
fn what_fails_without_added_faults_is_no_finding() {
    let (exit, json) = explore(&Bench::new(), &["apply/if-not-present-unreadable", "--budget=20s"]);
    assert!(json["plans"].as_u64().unwrap() > 0 && exit < 2);
    assert!(json["findings"].as_array().unwrap().iter().all(|finding| finding["check"] != "no-overwrite"));
    assert!(!json["workloads"][0]["untried"].as_object().unwrap().is_empty());
}

#[test]
fn a_workload_that_cannot_run_is_no_verdict() {
    let bench = Bench::new();
    let (exit, json) = explore(bench.scenario("s", "", "\n  - reconcile: nothing"), &["s.yaml"]);
    assert_eq!((exit, &json["plans"]), (2, &0.into()));
    assert!(json["workloads"][0]["error"].as_str().unwrap().contains("there is no Kustomization"));
}

#[test]
fn an_interruption_still_reports_what_was_covered() {
    let bench = Bench::new();
    let mut child =
        bench.scenario("s", "", SYNCED).command().args(["explore", "s.yaml", "--out=found"]).spawn().unwrap();
    eventually("a lab to start", || !bench.processes().is_empty());
    send(&child, Signal::INT);
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert!(fs::read_to_string(bench.path().join("found/exploration.md")).unwrap().contains("interrupted"));
    eventually("the lab to go", || bench.processes().is_empty());
}

#[test]
fn plans_keep_their_controllers_for_more_than_two_runs() {
    let bench = Bench::new();
    let report =
        bench.scenario("s", "", SYNCED).json(&["explore", "s.yaml", "--out=found", "--jobs=1", "--budget=30s", "-v"]);
    let runs_of_each_lab =
        report.printed.split("starting source-controller").map(|it| it.matches("step set up").count());
    assert!(runs_of_each_lab.max() > Some(2));
}
