//! Runs that are handed from one version of a controller to another.

use itertools::Itertools;

use crate::bench::Bench;
use crate::compare::{differences, gate};

const WORKLOAD: &str = "workloads/add-change-remove";

#[test]
fn a_run_begins_on_the_earlier_version_and_goes_back_to_it() {
    let bench = Bench::new();
    let report = bench.run(&[WORKLOAD, "--upgrade-from=kustomize=v1.10.1", "--roll-back", "--seed=3"]);
    assert_eq!(report.verdicts(), ["pass"]);
    assert!(report.runs[0]["again"].as_str().unwrap().contains("'kustomize=v1.10.1' --seed 3 --roll-back"));

    let (mut version, mut appliers) = (String::new(), Vec::new());
    for event in report.events(0) {
        let started = &event["controller"]["change"]["started"];
        if event["controller"]["controller"] == "kustomize" && !started.is_null() {
            version = started["version"].as_str().unwrap().into();
        } else if event["request"]["actor"] == "kustomize" && event["request"]["verb"] == "dry-run" {
            appliers.push(version.clone());
        }
    }
    assert_eq!(appliers.into_iter().dedup().collect_vec(), ["v1.10.1", "v1.10.3", "v1.10.1"]);
}

#[test]
fn the_gate_blocks_a_candidate_that_fails_only_after_an_upgrade() {
    let bench =
        Bench::wrapping(r#"grep -q 'Reconciliation finished' logs/kustomize-controller.log && exit 3; exec "$0" "$@""#);
    let gated = |more: &[&str]| gate(&bench, "kustomize=v1.10.3", "kustomize=./manager@v1.10.3", more);
    assert_eq!(gated(&[WORKLOAD, "--no-upgrades"]).exit, 0);
    let blocked = gated(&[WORKLOAD, "--resume"]);
    assert_eq!((blocked.exit, differences(&blocked)), (1, vec!["regression crash".into()]));
    assert!(blocked.json["gate"]["differences"][0]["setting"].as_str().unwrap().ends_with("v1.10.3 and back"));
}
