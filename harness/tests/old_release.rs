//! Real runs on kustomize-controller v1.7.3, which has issue 1664. They fail where that release cannot be installed.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "lab/bench.rs"]
mod bench;
#[expect(dead_code, reason = "the other rehearsals use the rest")]
#[path = "lab/rehearse/fleet.rs"]
mod fleet;

use self::bench::Bench;
use self::fleet::{Fleet, harms, object};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/old-release");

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
fn its_orphans_are_seen_through_a_kubeconfig() {
    let report = Bench::new().run(&[&format!("{CASES}/through-a-kubeconfig.yaml"), "--kustomize=v1.7.3"]);
    assert_eq!(report.verdicts(), ["known: no-orphan"]);
}

#[test]
fn its_orphans_outlast_an_upgrade() {
    let report = Bench::new().run(&[&format!("{CASES}/upgrade-after-refusal.yaml")]);
    assert_eq!(report.verdicts(), ["known: no-orphan"]);
}

#[test]
fn a_rehearsed_upgrade_shows_what_the_new_release_refuses() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.7.3");
    fleet.app(
        "web",
        "postBuild: {substitute: {SET: a}}",
        &[&object("v1", "ConfigMap", "web", "data: {a: 'b${UNSET}'}")],
    );
    fleet.commit();
    fleet.pin("v1.10.3");
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("Kustomization/flux-system/web", "breaks")]));
}
