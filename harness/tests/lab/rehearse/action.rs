//! The action's script, with a `gh` that only keeps what it is asked.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::rehearse::fleet::*;

const GH: &str = r#"#!/bin/sh
case "$*" in
  *--paginate*) [ ! -e ../comment ] || echo 41 ;;
  *) echo "$4 $5" >>../requests; cp "${7#body=@}" ../comment ;;
esac"#;

#[test]
fn one_comment_is_kept_up_to_date() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&claim("db", "ceph")]);
    fleet.commit();
    fleet.git("update-ref refs/remotes/origin/main HEAD");
    fleet.remove("cluster/db.yaml");
    fleet.bench.executable("gh", GH);
    let (folder, built) = (fleet.bench.path(), Path::new(env!("CARGO_BIN_EXE_fluxquake")).parent().unwrap());
    let path = format!("{}:{}:{}", folder.display(), built.display(), std::env::var("PATH").unwrap());
    let step = |arguments| {
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../ci/rehearse.sh"));
        script.current_dir(fleet.root()).env("PATH", &path).env("TMPDIR", fleet.bench.labs());
        script.envs([("ARGS", arguments), ("TOKEN", "t"), ("PULL_REQUEST", "7"), ("GITHUB_BASE_REF", "main")]);
        script.envs([("GITHUB_REPOSITORY", "team/fleet"), ("GITHUB_STEP_SUMMARY", "../summary")]);
        (script.status().unwrap().code(), fs::read_to_string(folder.join("comment")).unwrap())
    };

    let (exit, comment) = step("");
    assert!(exit == Some(1) && comment.contains("DATA LOSS"), "{comment}");
    let (exit, comment) = step("--path nowhere");
    assert!(exit == Some(2) && comment.contains("no verdict"), "{comment}");
    let requests = fs::read_to_string(folder.join("requests")).unwrap();
    assert_eq!(requests, "POST repos/team/fleet/issues/7/comments\nPATCH repos/team/fleet/issues/comments/41\n");
}
