//! Bases that have a past: a Kustomization that is broken already, or an API version that Flux has retired.

use crate::rehearse::fleet::*;

const WEB: &str = "Kustomization/flux-system/web";

/// The base has dropped a claim, and has a mistake that keeps Flux from pruning it.
fn broken_since_two_commits() -> Fleet {
    let fleet = Fleet::bootstrapped();
    fleet.app("web", "", &[&config_map("settings"), &claim("data", "fast")]);
    fleet.commit();
    fleet.write("apps/web/all.yaml", &[&object("v1", "ConfigMap", "settings", "data: {'a!': b}")]);
    fleet.commit();
    fleet.write("README.md", &["Our cluster."]);
    fleet.commit();
    fleet
}

#[test]
fn mending_a_kustomization_prunes_what_left_git_while_it_was_broken() {
    let fleet = broken_since_two_commits();
    fleet.edit("apps/web/all.yaml", "a!", "a");
    let report = fleet.rehearse(&[]);
    assert_eq!(report.harms(), harms([("PersistentVolumeClaim/app/data", "data-loss")]));
    assert!(report.unrehearsed().is_empty());
}

#[test]
fn a_change_that_leaves_it_broken_prunes_nothing_and_says_so() {
    let fleet = broken_since_two_commits();
    fleet.edit("apps/web/all.yaml", ": b", ": c");
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.harms()), (0, harms([])));
    assert!(report.json["notes"].to_string().contains("It still fails at the head"));
}

#[test]
fn with_no_commit_at_which_it_worked_there_is_no_verdict() {
    let fleet = Fleet::bootstrapped();
    fleet.app("web", "", &[&object("v1", "ConfigMap", "settings", "data: {'a!': b}")]);
    fleet.commit();
    fleet.edit("apps/web/all.yaml", "a!", "a");
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.unrehearsed()), (2, [(WEB, true)].into()));
}

#[test]
fn a_retired_api_version_is_served_only_if_the_base_has_one() {
    let fleet = Fleet::bootstrapped();
    fleet.app("web", "", &[&claim("data", "fast")]);
    fleet.commit();
    fleet.edit("cluster/web.yaml", "fluxcd.io/v1", "fluxcd.io/v1beta2");
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("Kustomization/flux-system/flux-system", "breaks")]));

    fleet.edit("cluster/web.yaml", "prune: true", "prune: true, validation: client");
    fleet.commit();
    fleet.remove("cluster/web.yaml");
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("PersistentVolumeClaim/app/data", "data-loss")]));
}

#[test]
fn a_new_root_beside_one_that_was_applied_by_hand_is_applied_too() {
    let fleet = Fleet::empty();
    let source = flux("GitRepository", "flux-system", "url: 'https://example.invalid/fleet', ref: {branch: main}");
    let [old, new] = ["old", "new"].map(|name| kustomization(name, name, ""));
    fleet.write("roots.yaml", &[&source, &old]);
    fleet.write("old/all.yaml", &[&config_map("old")]);
    fleet.commit();
    fleet.write("roots.yaml", &[&source, &old, &new]);
    fleet.write("new/all.yaml", &[&config_map("new")]);
    assert_eq!(fleet.rehearse(&[]).change("ConfigMap/app/new")["action"], "create");
}
