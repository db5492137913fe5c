//! Bad input gives no verdict, and a message with the cause and the remedy.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;

use crate::rehearse::fleet::*;

pub fn assert_refused(fleet: &Fleet, arguments: &[&str], parts: &[&str]) {
    let output = fleet.bench.command().arg("rehearse").args(arguments).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_wrong_folder_or_revision_is_named() {
    let fleet = Fleet::bootstrapped();
    fleet.commit();
    fleet.app("web", "", &[&config_map("web")]);
    fleet.commit();
    assert_refused(&fleet, &["labs"], &["labs is in no work tree", "give the folder"]);
    assert_refused(&fleet, &["fleet", "--base=mian"], &["`mian` is no commit", "spelling"]);
    assert_refused(&fleet, &["fleet", "--path=clusters/prod"], &["nothing at --path clusters/prod"]);
    fleet.git(&format!("clone --quiet --depth=1 file://{} ../shallow", fleet.root().display()));
    assert_refused(&fleet, &["shallow", "--base=HEAD~1"], &["shallow clone lacks `HEAD~1`", "--unshallow"]);
    assert_refused(&fleet, &["fleet", "--markdown=missing/comment.md"], &["there is no folder", "missing"]);
    fleet.write(".fluxquake.yaml", &["{format: 1, variabels: {}}"]);
    assert_refused(&fleet, &["fleet"], &[".fluxquake.yaml", "variabels"]);
}

#[test]
fn there_has_to_be_an_entry_point() {
    let fleet = Fleet::empty();
    fleet.write("apps/web.yaml", &[&config_map("web")]);
    fleet.commit();
    assert_refused(&fleet, &["fleet"], &["found no gotk-sync.yaml", "--path", "--root"]);
}

#[test]
fn a_base_that_does_not_build_has_fluxs_message() {
    let fleet = Fleet::bootstrapped();
    fleet.write("cluster/kustomization.yaml", &["resources: [missing.yaml]"]);
    fleet.commit();
    fleet.remove("cluster/kustomization.yaml");
    assert_refused(&fleet, &["fleet"], &["the base does not build", "missing.yaml: no such file", "Pass a --base"]);
}

#[test]
fn a_change_that_reaches_no_object_says_so() {
    let fleet = Fleet::bootstrapped();
    fleet.commit();
    fleet.write("other-cluster/web.yaml", &[&config_map("web")]);
    let notes = fleet.rehearse(&[]).json["notes"].to_string();
    assert!(notes.contains("No cluster reads other-cluster/web.yaml"), "{notes}");
}

#[test]
fn a_file_that_the_users_own_configuration_ignores_is_not_in_the_head() {
    let fleet = Fleet::bootstrapped();
    fleet.commit();
    fleet.write("cluster/local-scratch.yaml", &["not: [valid"]);
    fleet.write("../home/git/ignore", &["local-*.yaml"]);
    let mut rehearse = fleet.bench.command();
    rehearse.args(["rehearse", "fleet"]).env("XDG_CONFIG_HOME", fleet.bench.path().join("home"));
    let output = rehearse.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_work_tree_as_people_have_it_gives_the_verdict_of_its_commit() {
    let fleet = Fleet::bootstrapped();
    fleet.git("config core.hooksPath ~/hooks");
    fleet.app("db", "", &[]);
    fs::write(fleet.root().join(OsStr::from_bytes(b"apps/db/caf\xe9.yaml")), claim("db", "ceph")).unwrap();
    let dashboard = object("v1", "ConfigMap", "large", &format!("data: {{a: {}}}", "x".repeat(1000)));
    fleet.write("apps/db/all.yaml", &[&dashboard, &"# Padding.\n".repeat(100_000)]);
    fleet.commit();
    fleet.write("README.md", &["Hello."]);
    File::create(fleet.root().join("backup.img")).unwrap().set_len(500 << 30).unwrap();
    fleet.edit("apps/db/all.yaml", "{a: ", "{b: ");

    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.changes().count()), (0, 1));
    assert_eq!(report.change("ConfigMap/app/large")["action"], "update");

    File::create(fleet.root().join("apps/db/huge.yaml")).unwrap().set_len(17 << 20).unwrap();
    assert_refused(&fleet, &["fleet"], &["apps/db/huge.yaml", "16 MiB"]);
}

#[test]
fn flux_gets_what_a_filter_commits_and_not_what_the_work_tree_shows() {
    let fleet = Fleet::bootstrapped();
    fleet.git("config filter.scramble.clean rev");
    fleet.write(".gitattributes", &["apps/*/secret.yaml filter=scramble"]);
    ["committed", "edited"].iter().for_each(|app| fleet.app(app, "", &[&config_map(app)]));
    fleet.commit();
    fleet.write("apps/committed/secret.yaml", &[&config_map("first")]);
    fleet.commit();
    fleet.write("apps/edited/secret.yaml", &[&config_map("second")]);

    let report = fleet.rehearse(&["--base=HEAD~1"]);
    assert_eq!(report.harms(), harms([("Kustomization/flux-system/committed", "breaks")]));
    assert_eq!(report.doubts(), harms([("Kustomization/flux-system/edited", "missing-files")]));
}
