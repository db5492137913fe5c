//! Runs on machines that are set up in other ways.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rstest::rstest;

use crate::bench::{Bench, SYNCED};

#[test]
fn the_lab_never_uses_a_proxy() {
    let (bench, proxy) = (Bench::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    bench.scenario("s", "", &format!("{SYNCED}\n  - publish: {{}}")).run(&["s.yaml", "--install-only"]);
    let url = format!("http://{}", proxy.local_addr().unwrap());
    let mut command = bench.command();
    command.envs(["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy"].map(|name| (name, &url)));
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    assert!(command.args(["run", "s.yaml", "--results=results"]).status().unwrap().success());
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

/// As in an image, the copy has other times than its manifests say.
#[rstest]
fn a_read_only_cache_serves(#[values(true, false)] has_seed: bool) {
    let bench = Bench::new();
    bench.scenario("s", "", SYNCED).run(&["s.yaml"]);
    let copy = format!(
        "mkdir -p cache/fluxquake-v1 && cp -r \"$0\"/programs {} cache/fluxquake-v1 && cp \"$1\" fluxquake && \
         chmod -R a+rX,a-w cache && chmod a+rwx . labs",
        if has_seed { "\"$0\"/derived" } else { "" }
    );
    let cache = bench.json(&["tools", "list"]).json["cache"].as_str().unwrap().to_owned();
    let shell = |script: &str| {
        let mut shell = bench.command_of("sh");
        shell.args(["-c", script, &cache, env!("CARGO_BIN_EXE_fluxquake")]);
        assert!(shell.status().unwrap().success());
    };
    shell(&copy);

    let mut run = Command::new(bench.path().join("fluxquake"));
    run.current_dir(bench.path()).env("TMPDIR", bench.labs()).args(["run", "s.yaml", "--cache=cache"]);
    // Permissions mean nothing to root.
    if rustix::process::geteuid().is_root() {
        run.uid(65534).gid(65534);
    }
    let passed = run.status().unwrap().success();
    let lacking = run.arg("--flux=v2.0.0").output().unwrap();
    shell("chmod -R u+w cache");
    assert!(passed);
    assert!(String::from_utf8(lacking.stdout).unwrap().contains("is read-only, and has no sound copy of flux"));
}

#[test]
fn a_colon_in_the_temporary_folder_is_named() {
    let bench = Bench::new();
    let folder = bench.path().join("a:b");
    fs::create_dir(&folder).unwrap();
    let mut command = bench.scenario("s", "", SYNCED).command();
    let output = command.env("TMPDIR", &folder).args(["run", "s.yaml", "--results=results"]).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("since a colon ends a path"));
    assert_eq!((output.status.code(), fs::read_dir(folder).unwrap().count()), (Some(2), 0));
}

#[rstest]
#[case("-Sn 64", 0, "PASS")]
#[case("-n 200", 2, "needs 256 open files")]
fn a_low_limit_on_open_files_is_raised_or_named(#[case] limit: &str, #[case] exit: i32, #[case] said: &str) {
    let bench = Bench::new();
    bench.scenario("s", "", SYNCED).run(&["s.yaml", "--install-only"]);
    let script = format!("ulimit {limit} && exec \"$0\" run s.yaml --results=results");
    let mut shell = bench.command_of("sh");
    let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_fluxquake")]).output();
    assert_cmd::assert::Assert::new(output.unwrap()).code(exit).stdout(predicates::str::contains(said));
}

#[test]
fn a_verdict_with_other_crds_is_not_taken_over() {
    let bench = Bench::new();
    let first = bench.scenario("s", "", SYNCED).run(&["s.yaml"]);
    let stock = "config/crd/bases/crds.yaml";
    let crds = fs::read_to_string(bench.program("kustomize").with_file_name(stock)).unwrap();
    fs::write(bench.path().join("my crds.yaml"), crds.replacen("- ks", "- kust", 1)).unwrap();

    assert_eq!(bench.run(&["s.yaml", "--resume"]).runs, first.runs);
    let second = bench.run(&["s.yaml", "--resume", "--crds=kustomize=my crds.yaml"]);
    assert_eq!(second.verdicts(), ["pass"]);
    assert_ne!(second.runs[0]["clusterDigest"], first.runs[0]["clusterDigest"]);
    assert_eq!(second.runs[0]["again"], "fluxquake run s.yaml --kustomize v1.10.3 --crds kustomize='my crds.yaml'");
}

#[test]
fn a_verdict_on_a_script_is_not_taken_over() {
    let bench = Bench::wrapping(r#"[ -e "${0%/*}/broken" ] && exit 3; exec "$0" "$@""#);
    let run = || bench.run(&["s.yaml", "--resume", "--kustomize=./manager@v1.10.3"]).exit;
    bench.scenario("s", "", SYNCED);
    assert_eq!(run(), 0);
    fs::write(bench.path().join("broken"), "").unwrap();
    assert_ne!(run(), 0);
}
