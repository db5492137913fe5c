//! Bases that have a past: a Kustomization that is broken, refused or suspended, or an API version that Flux has retired.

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

#[test]
fn resuming_prunes_what_left_git_meanwhile_and_the_suspension_blames_no_commit() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "suspend: false", &[&config_map("db"), &claim("db", "fast")]);
    fleet.app("web", "dependsOn: [{name: db}]", &[&config_map("web"), &claim("web", "fast")]);
    fleet.commit();
    fleet.edit("cluster/db.yaml", "suspend: false", "suspend: true");
    fleet.commit();
    ["db", "web"].iter().for_each(|app| fleet.write(&format!("apps/{app}/all.yaml"), &[&config_map(app)]));
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.notes().contains("only once Kustomization/flux-system/db is resumed")), (0, true));

    fleet.commit();
    fleet.edit("cluster/db.yaml", "suspend: true", "suspend: false");
    let lost = ["PersistentVolumeClaim/app/db", "PersistentVolumeClaim/app/web"];
    assert_eq!(fleet.rehearse(&[]).harms(), harms(lost.map(|claim| (claim, "data-loss"))));
}

#[test]
fn the_revert_of_a_refused_commit_breaks_nothing_and_prunes_what_that_held_up() {
    let fleet = Fleet::bootstrapped();
    fleet.app("web", "", &[&deployment("web", "old")]);
    fleet.app("db", "", &[&deployment("db", "old"), &claim("db", "fast")]);
    fleet.commit();
    ["db", "web"].iter().for_each(|app| fleet.write(&format!("apps/{app}/all.yaml"), &[&deployment(app, "new")]));
    fleet.commit();
    ["db", "web"].iter().for_each(|app| fleet.write(&format!("apps/{app}/all.yaml"), &[&deployment(app, "old")]));
    let report = fleet.rehearse(&[]);
    assert_eq!((report.harms(), report.doubts()), (harms([("PersistentVolumeClaim/app/db", "data-loss")]), [].into()));
}

#[test]
fn a_namespace_may_still_hold_a_pvc_that_was_never_pruned() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&protected(&claim("old", "fast")), &config_map("db")]);
    fleet.write("cluster/empty.yaml", &[&namespace("empty")]);
    fleet.commit();
    fleet.remove("cluster/db.yaml");
    fleet.commit();
    ["namespace", "empty"].iter().for_each(|file| fleet.remove(&format!("cluster/{file}.yaml")));
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Namespace/app", "leftover")]));
}

#[test]
fn a_pvc_may_never_have_grown_if_its_class_is_not_in_git() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&claim("db", "local-path")]);
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "1Gi", "2Gi");
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "2Gi", "1Gi");
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.doubts()), (2, harms([("Kustomization/flux-system/db", "depends-on-past")])));
}

#[test]
fn an_object_that_flux_never_updates_is_not_pruned_by_a_later_owner() {
    let fleet = Fleet::bootstrapped();
    let seed = config_map("seed")
        .replace("metadata: {", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}, ");
    fleet.app("old", "deletionPolicy: Orphan", &[&seed, &config_map("other")]);
    fleet.commit();
    fleet.edit("cluster/old.yaml", "name: old", "name: new");
    fleet.commit();
    fleet.write("apps/old/all.yaml", &[&config_map("other")]);
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("ConfigMap/app/seed", "orphan")]));
}
