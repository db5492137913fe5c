//! A lab's processes end with the harness, however that ends.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rstest::rstest;
use rustix::process::Signal;

use crate::bench::{Bench, SYNCED, eventually, send};

#[rstest]
#[case(Signal::INT, Some(2))]
#[case(Signal::TERM, Some(2))]
#[case(Signal::KILL, None)]
fn no_process_survives(#[case] signal: Signal, #[case] exit: Option<i32>) {
    let bench = Bench::new();
    let marker = bench.path().join("running");
    bench.scenario(
        "s",
        "",
        &format!("\n  - run: {{command: [sh, -c, 'sleep 600 & true >{}; wait']}}", marker.display()),
    );
    let mut harness = bench.command().args(["run", "s.yaml", "--results=results"]).spawn().unwrap();
    eventually("the command to run", || marker.exists());
    assert_eq!(bench.processes().len(), 6, "etcd, the API server, two controllers, the shell and its child");

    send(&harness, signal);
    assert_eq!(harness.wait().unwrap().code(), exit);
    eventually("every process to end", || bench.processes().is_empty());

    if exit.is_none() {
        assert!(bench.command().args(["tools", "clean", "--cache=unused"]).status().unwrap().success());
    }
    assert_eq!(fs::read_dir(bench.labs()).unwrap().count(), 0);
}

#[test]
fn a_command_that_hangs_is_cut_off() {
    let bench = Bench::new();
    let report = bench.scenario("s", "", "\n  - run: {command: [sleep, '600']}").run(&["s.yaml", "--timeout=20s"]);
    assert_eq!(report.verdicts(), ["error"]);
    assert!(report.printed.contains("timed out after 20s waiting for sleep to exit"));
    eventually("every process to end", || bench.processes().is_empty());
}

#[test]
fn a_kept_lab_can_be_reached_as_printed_and_only_with_credentials_on_loopback() {
    let bench = Bench::new();
    bench.scenario("s", "", SYNCED);
    let mut command = bench.command();
    let mut harness =
        command.args(["run", "s.yaml", "--results=results", "--keep"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(harness.stdout.take().unwrap()).lines().map(Result::unwrap);
    let printed: Vec<_> = lines.take_while(|line| !line.contains("Ctrl-C")).collect();
    let export = printed.iter().find(|line| line.contains("export KUBECONFIG")).unwrap();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", &format!("{export}; {script} 2>&1")]).env("HOME", bench.path()).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let seen = [
        shell("kubectl get configmap a --namespace app --output name"),
        shell("flux reconcile kustomization apps"),
        shell("kubectl get namespaces --token wrong"),
        shell("KUBECONFIG=${KUBECONFIG%/*}/kustomize-controller/kubeconfig kubectl get namespaces --token wrong"),
    ];
    let addresses =
        listening_addresses(bench.processes().into_iter().chain([format!("/proc/{}", harness.id()).into()]));
    send(&harness, Signal::INT);

    assert!(harness.wait().unwrap().success());
    for (output, expected) in seen.iter().zip(["configmap/a", "applied revision", "logged in", "logged in"]) {
        assert!(output.contains(expected), "{output}");
    }
    assert!(addresses.len() > 5 && addresses.iter().all(|address| address.starts_with("0100007F:")), "{addresses:?}");
    assert!(bench.processes().is_empty());
}

/// As the kernel's tables write them.
fn listening_addresses(processes: impl Iterator<Item = PathBuf>) -> Vec<String> {
    let descriptors = processes.flat_map(|process| fs::read_dir(process.join("fd")).unwrap());
    let open: Vec<_> = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect();
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default()).concat();
    let rows = tables.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    let listening = rows.filter(|row| row[3] == "0A" && open.contains(&format!("socket:[{}]", row[9]).into()));
    listening.map(|row| row[1].to_owned()).collect()
}
