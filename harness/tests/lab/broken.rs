//! When the harness's own world breaks, the run is an `error` with the cause, or recovers. It leaves nothing behind.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rstest::rstest;
use rustix::process::{Pid, Signal, kill_process};

use crate::bench::{Bench, SYNCED, eventually};

const AGAIN: &str = "\n  - commit: {b.txt: b}\n  - reconcile: apps";

/// `cause` is a regular expression, since whoever notices first gets to word it.
fn assert_error(bench: &Bench, output: &Output, cause: &str) {
    let printed = String::from_utf8_lossy(&output.stdout);
    let names_cause = regex::Regex::new(cause).unwrap().is_match(&printed);
    assert!(output.status.code() == Some(2) && printed.starts_with("ERROR") && names_cause, "{output:?}");
    eventually("every process to end", || bench.processes().is_empty());
    assert_eq!(fs::read_dir(bench.labs()).unwrap().count(), 0);
}

/// Plays `before`, calls `interfere`, and plays `after`.
fn interrupted(bench: &Bench, flags: &[&str], before: &str, interfere: impl FnOnce(), after: &str) -> Output {
    let [paused, resumed] = ["paused", "resumed"].map(|name| bench.path().join(name));
    let pause = format!("touch {}; until [ -e {} ]; do sleep 0.1; done", paused.display(), resumed.display());
    bench.scenario("s", "", &format!("{before}\n  - run: {{command: [sh, -c, '{pause}']}}{after}"));
    let harness = bench
        .command()
        .args(["run", "s.yaml", "--results=results"])
        .args(flags)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the pause", || paused.exists());
    interfere();
    fs::write(resumed, "").unwrap();
    harness.wait_with_output().unwrap()
}

fn process(bench: &Bench, name: &str) -> PathBuf {
    let is_it = |process: &PathBuf| fs::read_link(process.join("exe")).is_ok_and(|program| program.ends_with(name));
    bench.processes().into_iter().find(is_it).unwrap()
}

#[rstest]
#[case("etcd", "etcd ended unexpectedly")]
#[case("kube-apiserver", "kube-apiserver ended unexpectedly|cannot reach the API server")]
fn the_control_plane_is_killed(#[case] name: &str, #[case] cause: &str) {
    let bench = Bench::new();
    let kill = || {
        let id = process(&bench, name).file_name().unwrap().to_str().unwrap().parse().unwrap();
        kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).unwrap();
    };
    assert_error(&bench, &interrupted(&bench, &[], SYNCED, kill, AGAIN), cause);
}

#[rstest]
#[case::git_is_killed("git config --global uploadpack.packObjectsHook \"kill -9 \\$PPID #\"", "the git server broke")]
#[case::the_repository_is_lost("rm .git/HEAD", "not a git repository")]
#[case::a_command_floods("yes", "cut off after printing 16 MiB")]
fn a_command_breaks_it(#[case] script: &str, #[case] cause: &str) {
    let bench = Bench::new();
    bench.scenario("s", "", &format!("{SYNCED}\n  - run: {{command: [sh, -c, '{script}']}}{AGAIN}"));
    assert_error(&bench, &bench.command().args(["run", "s.yaml", "--results=results"]).output().unwrap(), cause);
}

/// No step follows the restart, so nothing but the port can make this an `error`.
#[rstest]
#[case("kustomize", "--metrics-addr=")]
#[case("source", "--metrics-addr=")]
#[case("source", "--storage-addr=")]
fn a_port_is_taken_while_its_controller_is_down(#[case] controller: &str, #[case] flag: &str) {
    let bench = Bench::new();
    let noted = bench.path().join("arguments");
    let wrapper =
        format!("#!/bin/sh\necho \"$@\" >{}\nexec {} \"$@\"", noted.display(), bench.program(controller).display());
    let mut squatter = None;
    bench.executable("manager", wrapper);
    let take = || {
        let arguments = fs::read_to_string(&noted).unwrap();
        let address = arguments.split(' ').find_map(|word| word.strip_prefix(flag)).unwrap();
        squatter = Some(TcpListener::bind(address).unwrap());
    };
    let down = format!("{SYNCED}\n  - kill: {controller}");
    let up = format!("\n  - restart: {{controller: {controller}}}");
    let output = interrupted(&bench, &[&format!("--{controller}=./manager@v1.10.3")], &down, take, &up);
    assert_error(&bench, &output, &format!("{controller}-controller cannot listen: .*address already in use"));
}

#[test]
fn the_disk_fills_up() {
    let bench = Bench::new();
    let fill = "\n  - run: {command: [sh, -c, 'cat /dev/zero >$TMPDIR/ballast; true']}";
    bench.scenario("s", "", &format!("{SYNCED}{fill}{AGAIN}"));
    // A small disk that only this run sees, and that takes no rights to mount.
    let script = r#"mount -t tmpfs -o size=300m small "$TMPDIR" && exec "$0" run s.yaml --results=results"#;
    let mut unshare = bench.command_of("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_fluxquake")]);
    let output = unshare.output().unwrap();
    assert_error(&bench, &output, "(?i)no space left|out of diskspace");
}

/// A cache with copies of the default programs, and nothing derived from them.
fn own_cache(bench: &Bench) -> PathBuf {
    let programs = bench.program("flux").ancestors().nth(2).unwrap().to_owned();
    let cache = bench.path().join("cache");
    let copy = cache.join(programs.strip_prefix(programs.ancestors().nth(2).unwrap()).unwrap());
    fs::create_dir_all(&copy).unwrap();
    let is_default =
        |path: &Path| !path.to_str().unwrap().contains("-controller-") || path.to_str().unwrap().contains("1.10.3-");
    let entries = fs::read_dir(programs).unwrap().map(|entry| entry.unwrap().path()).filter(|path| is_default(path));
    assert!(Command::new("cp").arg("--archive").args(entries).arg(copy).status().unwrap().success());
    cache
}

#[test]
fn two_copies_at_once_mend_a_corrupt_program_and_share_the_cache() {
    let bench = Bench::new();
    let cache = own_cache(&bench);
    let original = bench.program("flux");
    let flux = cache.join(original.strip_prefix(original.ancestors().nth(4).unwrap()).unwrap());
    fs::write(&flux, "#!/bin/sh\nexit 0").unwrap();

    bench.scenario("s", "", SYNCED);
    let start = |_| bench.command().args(["run", "s.yaml"]).env("FLUXQUAKE_CACHE", &cache).spawn().unwrap();
    for mut harness in [1, 2].map(start) {
        assert!(harness.wait().unwrap().success());
    }
    assert!(fs::read(flux).unwrap() == fs::read(original).unwrap());
    assert!(start(3).wait().unwrap().success());
}
