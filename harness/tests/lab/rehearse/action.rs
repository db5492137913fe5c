//! The action's scripts, with a `gh` that keeps comments in a file.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::rehearse::fleet::*;

/// The token `personal` belongs to a user, and any other to an app.
const GH: &str = r#"#!/usr/bin/env bash
if [ "$GH_TOKEN" = personal ]; then me='{"login": "robot", "type": "User"}'; else me='{"login": "app", "type": "Bot"}'; fi
edit() { jq "$@" ../comments >../edited && mv ../edited ../comments; }
case "$*" in
  "api user "*) [ "$GH_TOKEN" = personal ] && echo robot || { echo '{"status": "403"}'; exit 1; } ;;
  *--paginate*) jq --raw-output "${*: -1}" ../comments ;;
  *POST*) edit --argjson me "$me" --rawfile body "${7#body=@}" '. + [{id: length, user: $me, body: $body}]' ;;
  *PATCH*) edit --rawfile body "${7#body=@}" ".[${5##*/}].body = \$body" ;;
esac"#;

struct Runner(Fleet);

impl Runner {
    /// The branch `change` edits the README, and is merged as GitHub does. After that, the target gains a PVC.
    fn new() -> Self {
        let fleet = Fleet::bootstrapped();
        fleet.commit();
        fleet.git("checkout --quiet -b change");
        fleet.write("README.md", &["Hello."]);
        fleet.commit();
        fleet.git("checkout --quiet --detach main");
        fleet.git(&format!("{AS_AUTHOR} merge --quiet --no-ff --no-edit change"));
        fleet.git("tag merged");
        fleet.git("checkout --quiet main");
        fleet.app("db", "", &[&claim("db", "ceph")]);
        fleet.commit();
        fleet.git("update-ref refs/remotes/origin/main HEAD");
        fleet.git("checkout --quiet merged");
        fleet.bench.executable("gh", GH);
        let forged =
            json!([{"id": 0, "user": {"login": "other", "type": "User"}, "body": "<!-- fluxquake rehearse -->"}]);
        fs::write(fleet.bench.path().join("comments"), forged.to_string()).unwrap();
        Self(fleet)
    }

    fn commit(&self, name: &str) -> String {
        self.0.git(&format!("rev-parse {name}")).trim().into()
    }

    /// Returns the exit code and the job's summary.
    fn step(&self, variables: &[(&str, &str)]) -> (i32, String) {
        let (folder, built) = (self.0.bench.path(), Path::new(env!("CARGO_BIN_EXE_fluxquake")).parent().unwrap());
        let path = format!("{}:{}:{}", folder.display(), built.display(), std::env::var("PATH").unwrap());
        let mut script = self.0.bench.command_of(concat!(env!("CARGO_MANIFEST_DIR"), "/../ci/rehearse.sh"));
        script.current_dir(self.0.root()).env("PATH", &path).env("TMPDIR", self.0.bench.labs());
        script.envs([("ARGS", ""), ("TOKEN", "app"), ("JOB", "a"), ("EVENT_BASE", ""), ("PUSHED_BRANCH", "")]);
        script.envs([("GITHUB_REPOSITORY", "team/fleet"), ("GITHUB_STEP_SUMMARY", "../summary")]);
        script.env("PULL_REQUEST", "7").env("GITHUB_BASE_REF", "main");
        script.env("EVENT_HEAD", self.commit("change")).envs(variables.iter().copied());
        fs::write(folder.join("summary"), "").unwrap();
        (script.status().unwrap().code().unwrap(), fs::read_to_string(folder.join("summary")).unwrap())
    }

    fn comments(&self) -> Vec<Value> {
        serde_json::from_slice(&fs::read(self.0.bench.path().join("comments")).unwrap()).unwrap()
    }
}

#[test]
fn a_rerun_is_not_blamed_for_what_the_target_has_gained() {
    let runner = Runner::new();
    let (exit, summary) = runner.step(&[]);
    assert!(exit == 0 && summary.contains("no cluster reads") && !summary.contains("has moved"), "{summary}");
}

#[test]
fn each_job_keeps_one_comment_up_to_date_with_either_kind_of_token() {
    let runner = Runner::new();
    for variables in [("JOB", "a"), ("JOB", "b"), ("TOKEN", "personal")] {
        runner.step(&[variables]);
        runner.step(&[variables]);
    }
    runner.0.write(".fluxquake.yaml", &["not: [valid"]);
    assert_eq!(runner.step(&[("JOB", "b")]).0, 2);
    let passes = runner.comments().into_iter().map(|comment| comment["body"].as_str().unwrap().contains("no harm"));
    assert_eq!(passes.collect::<Vec<_>>(), [false, true, false, true]);
}

#[test]
fn a_checkout_that_lacks_the_change_is_refused() {
    let runner = Runner::new();
    runner.0.git("checkout --quiet main");
    let (exit, summary) = runner.step(&[("ARGS", "--base main")]);
    assert!(exit == 2 && summary.contains("lacks the pull request"), "{summary}");
    runner.0.git("checkout --quiet change");
    assert_eq!(runner.step(&[]).0, 0);
}

#[test]
fn a_push_and_a_merge_group_are_rehearsed_from_where_they_began() {
    let runner = Runner::new();
    runner.0.git("checkout --quiet -b feature main");
    runner.0.remove("cluster/db.yaml");
    runner.0.commit();
    runner.0.commit();
    // The last push of a feature branch is harmless, and the branch is not.
    for (base, branch) in [("HEAD~2", ""), ("HEAD~1", "feature")] {
        let (base, head) = (runner.commit(base), runner.commit("HEAD"));
        let event = [("EVENT_BASE", &*base), ("GITHUB_SHA", &head), ("PUSHED_BRANCH", branch), ("PULL_REQUEST", "")];
        let (exit, summary) = runner.step(&event);
        assert!(exit == 1 && summary.contains("DATA LOSS"), "{summary}");
    }
    assert_eq!(runner.commit("origin/feature"), runner.commit("HEAD"));
    assert_eq!(runner.comments().len(), 1);
}

#[test]
fn the_users_toolchain_has_no_say_in_the_build() {
    let fleet = Fleet::empty();
    fleet.write("rust-toolchain.toml", &["[toolchain]\nchannel = \"1.0.0\""]);
    fleet.bench.executable("cargo", "#!/bin/sh\necho \"${RUSTUP_TOOLCHAIN-unset} $(cat rust-toolchain.toml)\"");
    fleet.bench.executable("rustup", "#!/bin/sh");
    let action = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut build = Command::new(action.join("ci/build.sh"));
    build.env("PATH", format!("{}:{}", fleet.bench.path().display(), std::env::var("PATH").unwrap()));
    let printed = build.arg("out").current_dir(fleet.root()).env("RUSTUP_TOOLCHAIN", "1.0.0").output().unwrap().stdout;
    let own = fs::read_to_string(action.join("rust-toolchain.toml")).unwrap();
    assert_eq!(String::from_utf8(printed).unwrap(), format!("unset {own}"));
}
