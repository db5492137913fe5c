//! Real runs that test the kind backend itself. They need a Docker engine, and fail without one.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "lab/bench.rs"]
mod bench;

use std::process::Command;

use rstest::rstest;
use rustix::process::Signal;

use self::bench::{Bench, SYMLINK, eventually, send};

fn docker(arguments: &[&str]) -> String {
    let output = Command::new("docker").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[test]
fn an_image_runs_as_it_is() {
    let bench = Bench::new();
    let (layer, image) = (bench.layer("source=v1.10.1"), format!("fluxquake-test-{}:v1.10.1", std::process::id()));
    let settings = [r#"--change=ENTRYPOINT ["/manager"]"#, "--change=USER 65534:65534"];
    let id = docker(&[&["import"], &settings[..], &[layer.to_str().unwrap(), &image]].concat());
    let report = bench.run(&[SYMLINK, "--backend=kind", &format!("--source=image:{image}")]);
    docker(&["rmi", &image]);
    assert_eq!((&report.runs[0]["outcome"], &report.runs[0]["digests"]["source"]), (&"known".into(), &id.into()));
}

#[rstest]
fn no_cluster_is_left(#[values(Signal::INT, Signal::KILL)] signal: Signal) {
    let bench = Bench::new();
    let nodes = bench.path().join("nodes");
    let script = format!("kubectl get nodes --output name >nodes; mv nodes {}; sleep 600", nodes.display());
    bench.scenario("s", "", &format!("\n  - run: {{command: [sh, -c, '{script}']}}"));
    let mut harness = bench.command().args(["run", "s.yaml", "--backend=kind", "--results=results"]).spawn().unwrap();
    eventually("the command to run", || nodes.exists());
    let node = std::fs::read_to_string(nodes).unwrap().trim().replace("node/", "");
    let exists = || docker(&["ps", "--all", "--format={{.Names}}"]).lines().any(|name| name == node);
    assert!(exists());

    send(&harness, signal);
    harness.wait().unwrap();
    if signal == Signal::KILL {
        assert!(bench.command().args(["tools", "clean", "--cache=unused"]).status().unwrap().success());
    }
    assert!(!exists());
}
