//! Rehearsals that start from the snapshot of a lab.

use std::fs;

use serde_json::json;

use super::fleet::*;
use super::lived::*;
use crate::bench::Report;

fn rehearse(fleet: &Fleet) -> Report {
    fleet.rehearse_with("real.json.gz", &["--base=origin/main"])
}

fn erased(report: &Report) -> Vec<&str> {
    report.harms().into_iter().filter(|(_, harm)| harm.contains("data-loss")).map(|(object, _)| object).collect()
}

#[test]
fn an_unknown_kind_is_judged_by_the_pvcs_that_it_owns_and_checked_against_the_real_schema() {
    let by_hand = "own orders-1 standard warehouse/orders; own archive-1 retain warehouse/archive";
    let fleet = Lived::new(&[("db", &[warehouse("orders"), warehouse("archive")])]).by_hand(by_hand).snapshot().fleet();
    fleet.edit("apps/db/all.yaml", "size: 1", "size: large");
    assert_eq!(rehearse(&fleet).harms(), harms([("Kustomization/flux-system/db", "breaks")]));

    fleet.write("apps/db/all.yaml", &[&config_map("other")]);
    let guessed = fleet.rehearse(&["--root=root.yaml", "--base=origin/main"]);
    assert!(guessed.exit == 2 && guessed.notes().contains("fluxquake snapshot"));
    let report = rehearse(&fleet);
    assert_eq!(erased(&report), ["PersistentVolumeClaim/app/orders-1", "Warehouse/app/orders"]);
    assert!(report.chain("Warehouse/app/orders").contains("PersistentVolumeClaim/app/orders-1"));
    // Its volume is kept, but its operator may erase something outside the cluster.
    assert_eq!(report.doubts(), harms([("Warehouse/app/archive", "unknown-kind")]));
}

#[test]
fn only_a_protection_that_lasts_counts() {
    let protect = "k annotate pvc/lasting kustomize.toolkit.fluxcd.io/prune=disabled --field-manager=other
                   k annotate pvc/passing kustomize.toolkit.fluxcd.io/prune=disabled";
    let [lasting, passing, dropped] = ["lasting", "passing", "dropped"].map(|name| claim(name, "standard"));
    let lived = Lived::new(&[("db", &[lasting.clone(), passing.clone()]), ("old", &[protected(&dropped)])]);
    let fleet = lived.by_hand(protect).snapshot().then(json!({"commit": {"apps/old/all.yaml": dropped}})).fleet();
    fleet.write("apps/db/all.yaml", &[&config_map("a")]);
    fleet.write("apps/old/all.yaml", &[&config_map("b")]);
    assert_eq!(erased(&rehearse(&fleet)), ["PersistentVolumeClaim/app/dropped", "PersistentVolumeClaim/app/passing"]);
}

#[test]
fn a_deleted_namespace_lists_what_is_really_in_it() {
    let by_hand = "in=full; own by-hand standard; in=light; k create configmap notes; k create namespace spare";
    let all = [namespace("full"), namespace("light")];
    let fleet = Lived::new(&[("places", &all)]).by_hand(by_hand).snapshot().fleet();
    fleet.write("apps/places/all.yaml", &[&namespace("light")]);
    assert_eq!(erased(&rehearse(&fleet)), ["PersistentVolumeClaim/full/by-hand"]);

    fleet.write("apps/places/all.yaml", &[&namespace("full"), &config_map("new").replace("app", "spare")]);
    let report = rehearse(&fleet);
    assert_eq!((report.exit, &report.change("ConfigMap/light/notes")["action"]), (0, &"delete".into()));
}

#[test]
fn what_could_not_be_read_is_unknown_and_not_empty() {
    let lived = Lived::new(&[("db", &[namespace("full"), claim("data", "retain")])]).by_hand("volume data Delete");
    let fleet = lived.snapshot_without(&["warehouses", "persistentvolumes"]).fleet();
    assert!(fleet.saved_snapshot().contains(r#""unknown":["PersistentVolume","Warehouse.example.com"]"#));
    fleet.write("apps/db/all.yaml", &[&config_map("other")]);
    let report = rehearse(&fleet);
    assert_eq!(erased(&report), ["PersistentVolumeClaim/app/data"]);
    assert_eq!(report.doubts(), harms([("Namespace/full", "unknown-contents")]));
}

#[test]
fn a_pvc_whose_owner_is_not_listed_may_go_with_any_neighbour() {
    let by_hand =
        "k create poddisruptionbudget between --selector a=b --min-available 1; own data standard pdb/between";
    let fleet = Lived::new(&[("db", &[config_map("a")])]).by_hand(by_hand).snapshot().fleet();
    fleet.write("apps/db/all.yaml", &[&config_map("b")]);
    assert_eq!(rehearse(&fleet).doubts(), harms([("ConfigMap/app/a", "may-own")]));
}

#[test]
fn an_owner_that_is_behind_starts_from_its_own_revision() {
    let lived = Lived::new(&[("db", &[claim("data", "standard"), config_map("a")])]);
    let removed = json!({"apps/db/all.yaml": config_map("a")});
    let fleet = lived.by_hand("flux suspend kustomization db").merged(removed).snapshot().fleet();
    fleet.write("apps/db/all.yaml", &[&config_map("a"), &config_map("b")]);
    let report = rehearse(&fleet);
    assert!(report.chain("PersistentVolumeClaim/app/data").contains("resumes Kustomization/flux-system/db"));
    assert!(report.json["clusters"][0]["snapshot"]["facts"].to_string().contains(r#""fact":"behind""#));
}

#[test]
fn a_kustomization_that_only_the_cluster_has_is_played() {
    let files = json!({"extra/all.yaml": claim("data", "standard"), "extra/other.yaml": config_map("a")});
    let lived = Lived::new(&[]).merged(files).then(json!({"apply": kustomization("extra", "extra", "")}));
    let fleet = lived.snapshot().fleet();
    fleet.remove("extra/all.yaml");
    assert_eq!(erased(&rehearse(&fleet)), ["PersistentVolumeClaim/app/data"]);
}

#[test]
fn what_was_made_by_hand_is_reached_through_what_git_has() {
    let set = stateful_set("db", "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}");
    let base = [config_map("anchor"), config_map("owned")];
    let by_hand = r#"own loose standard; own data-db-1 standard; k scale statefulset/db --replicas 2
        k patch configmap/owned --type merge --patch "$(k get configmap/anchor --output json |
          jq '{metadata: {ownerReferences: [{apiVersion, kind} + (.metadata | {name, uid})]}}')"
        in=flux-system; k patch kustomization/tuned --type merge --field-manager other --patch '{"spec": {"postBuild": {"substitute": {"A": "b"}}}}'"#;
    let lived = Lived::new(&[("base", &base), ("db", std::slice::from_ref(&set)), ("needed", &[]), ("tuned", &[])]);
    let outsider = kustomization("outsider", "nowhere", "dependsOn: [{name: needed}]");
    let fleet = lived.by_hand(by_hand).then(json!({"apply": outsider})).snapshot().fleet();

    fleet.write("apps/base/all.yaml", &[&base[1], &claim("loose", "retain")]);
    fleet.write("apps/db/all.yaml", &[&set.replace("spec: {selector", "spec: {replicas: 1, selector")]);
    fleet.write("apps/tuned/all.yaml", &[&config_map("new")]);
    fleet.remove("cluster/needed.yaml");
    let report = rehearse(&fleet);
    let harmed = [
        ("ConfigMap/app/owned", "wrong-delete"),
        ("Kustomization/flux-system/outsider", "breaks"),
        ("PersistentVolumeClaim/app/data-db-1", "data-loss"),
    ];
    let doubted =
        [("Kustomization/flux-system/tuned", "set-by-hand"), ("PersistentVolumeClaim/app/loose", "already-live")];
    assert_eq!((report.harms(), report.doubts()), (harms(harmed), harms(doubted)));
}

#[test]
fn a_new_input_or_a_new_schema_reaches_what_only_the_cluster_has() {
    let files = json!({"extra/all.yaml": object("example.com/v1", "Silo", "a", "spec: {size: 1}")});
    let lived = Lived::new(&[("crds", &[crd("Silo")]), ("db", &[config_map("a")])]).merged(files);
    let lived = lived.by_hand("in=flux-system; k create configmap variables --from-literal A=b");
    let fleet = lived.then(json!({"apply": kustomization("extra", "extra", "")})).snapshot().fleet();
    fleet.edit("apps/crds/all.yaml", "size:", "length:");
    let optional = "postBuild: {substituteFrom: [{kind: ConfigMap, name: variables, optional: true}]}";
    fleet.app("db", optional, &[&config_map("a")]);
    let doubted =
        ["Kustomization/flux-system/db", "Kustomization/flux-system/extra"].map(|id| (id, "needs-in-cluster"));
    assert_eq!(rehearse(&fleet).doubts(), harms(doubted));
}

#[test]
fn the_commits_since_the_snapshot_may_have_undone_what_it_shows() {
    let lived = Lived::new(&[("db", &[claim("data", "retain"), config_map("a"), config_map("b")])]);
    let later = json!({"apps/db/all.yaml": ([claim("data", "standard"), config_map("b")].join("\n---\n"))});
    let fleet =
        lived.by_hand("own shared standard configmap/a configmap/b").snapshot().then(json!({"commit": later})).fleet();
    fleet.write("apps/db/all.yaml", &[&config_map("c")]);
    assert_eq!(erased(&rehearse(&fleet)), ["PersistentVolumeClaim/app/data", "PersistentVolumeClaim/app/shared"]);
}

#[test]
fn a_pvc_that_git_has_removed_and_restored_has_a_new_volume() {
    let [with, without] =
        [claim("data", "standard"), config_map("a")].map(|all| json!({"commit": {"apps/db/all.yaml": all}}));
    let lived = Lived::new(&[("db", &[claim("data", "standard")])]).by_hand("volume data Retain").snapshot();
    let fleet = lived.then(without).then(with).fleet();
    fleet.write("apps/db/all.yaml", &[&config_map("b")]);
    assert_eq!(erased(&rehearse(&fleet)), ["PersistentVolumeClaim/app/data"]);
}

#[test]
fn a_snapshot_of_another_cluster_is_refused_and_one_in_the_change_is_ignored() {
    let fleet = Lived::new(&[("db", &[claim("data", "retain")])]).snapshot().fleet();
    fleet.write("apps/db/all.yaml", &[&config_map("other")]);
    assert_eq!(rehearse(&fleet).exit, 0);

    fs::copy(fleet.bench.path().join("real.json.gz"), fleet.root().join("own.json.gz")).unwrap();
    fleet.commit();
    let own = fleet.rehearse_with("fleet/own.json.gz", &["--base=origin/main"]);
    assert!(own.exit == 1 && own.notes().contains("counts only once it is merged"));

    fleet.write("kept/.keep", &[]);
    fleet.git("mv own.json.gz kept");
    fleet.commit();
    fleet.git("rm -r --quiet kept");
    std::os::unix::fs::symlink("apps", fleet.root().join("kept")).unwrap();
    fleet.write("apps/db/all.yaml", &[&config_map("another")]);
    let relinked = fleet.rehearse_with("fleet/kept/own.json.gz", &["--base=HEAD"]);
    assert!(relinked.json["clusters"][0]["snapshot"].is_object());

    let other = fleet.rehearse(&["--path=apps", "--base=origin/main", "--snapshot=real.json.gz"]);
    assert!(other.exit == 2 && other.printed.contains("a snapshot of another cluster"));
}
