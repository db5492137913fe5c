//! Other people's shells, editors and disks.

use std::fs::{self, File};
use std::process::Command;

use predicates::str::contains;
use rstest::rstest;
use tempfile::tempdir;

use crate::{fluxquake, json};

const SKIPPED: &str = "format: 1\ntitle: t\nneeds: {flux: '>=9'}\nsteps: [reconcile: a]";

#[rstest]
fn lost_output_is_no_verdict(
    #[values("list", "tools list", "generate schema", "report absent", "--help")] arguments: &str,
) {
    let (folder, full) = (tempdir().unwrap(), || File::create("/dev/full").unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
    command.args(arguments.split(' ')).env("FLUXQUAKE_CACHE", folder.path()).stdout(full()).stderr(full());
    assert_eq!(command.status().unwrap().code(), Some(2));
}

#[test]
fn a_glob_may_name_shared_steps() {
    let folder = tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    for name in ["_unused.yaml", "common.yaml", "untitled.yaml"] {
        write(name, "format: 1\nsteps: [reconcile: a]");
    }
    write("s.yaml", "format: 1\ntitle: t\nsteps: [use: {file: common.yaml}]");
    let check = |files: &str| fluxquake(folder.path()).arg("check").args(files.split(' ')).assert();
    check("_unused.yaml common.yaml s.yaml").success().stdout(contains("1 scenario valid"));
    check("s.yaml untitled.yaml").code(2).stderr(contains("title"));
    check("_unused.yaml").code(2).stderr(contains("only shared steps"));
}

#[test]
fn a_file_that_looks_like_a_flag_can_be_run_again() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("-s.yaml"), SKIPPED).unwrap();
    let printed = fluxquake(folder.path()).args(["run", "--output=json", "--", "-s.yaml"]).output().unwrap().stdout;
    let first: serde_json::Value = serde_json::from_slice(&printed).unwrap();
    let again = shlex::split(first["runs"][0]["again"].as_str().unwrap()).unwrap();
    assert_eq!(json(fluxquake(folder.path()).args(&again[1..]), 2)["runs"][0]["scenario"], "-s");
}

#[rstest]
#[case::utf_8(|text: &str| text.as_bytes().to_vec())]
#[case::as_powershell_redirects(|text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect())]
fn a_byte_order_mark_changes_nothing(#[case] encode: fn(&str) -> Vec<u8>) {
    let folder = tempdir().unwrap();
    let save = |name, text: &str| fs::write(folder.path().join(name), encode(&format!("\u{feff}{text}"))).unwrap();
    save("s.yaml", SKIPPED);
    let results = json(fluxquake(folder.path()).args(["run", "s.yaml"]), 2);
    save("r.json", &results.to_string());
    assert_eq!(json(fluxquake(folder.path()).args(["report", "r.json"]), 2)["runs"], results["runs"]);
    assert_eq!(results["runs"][0]["outcome"], "skip");
}

#[test]
fn the_plugin_is_a_link_that_replaces_no_program() {
    let folder = tempdir().unwrap();
    let link = || fluxquake(folder.path()).env("HOME", folder.path()).args(["tools", "plugin"]).assert();
    let plugin = folder.path().join(".fluxcd/plugins/flux-quake");
    link().success();
    link().success();
    assert_cmd::Command::new(&plugin).arg("--help").assert().success().stdout(contains("Usage: flux quake"));

    fs::remove_file(&plugin).and_then(|()| fs::write(&plugin, "mine")).unwrap();
    link().code(2).stderr(contains("exists"));
    assert_eq!(fs::read_to_string(plugin).unwrap(), "mine");
}

#[test]
fn the_doctor_tries_the_etcd_that_is_given() {
    let folder = tempdir().unwrap();
    fluxquake(folder.path()).args(["tools", "doctor", "--etcd=./gone"]).assert().code(2).stdout(contains("gone"));
}

#[rstest]
fn the_doctor_tries_the_temporary_folder(#[values("missing", "a:b")] name: &str) {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("a:b")).unwrap();
    let mut doctor = fluxquake(folder.path());
    doctor.env("TMPDIR", folder.path().join(name)).args(["tools", "doctor"]).assert().code(2).stdout(contains(name));
}
