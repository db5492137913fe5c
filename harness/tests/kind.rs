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

#[test]
fn kubectl_streams_through_the_proxy() {
    let steps = r#"
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: talker, namespace: app}
      spec:
        terminationGracePeriodSeconds: 1
        containers: [{name: talker, image: "fluxquake.invalid/shell:1", args: [-c, "echo awake; exec sleep infinity"]}]
  - wait: {objects: [Pod/app/talker], timeout: 1m}
  - run:
      id: exec
      command: [sh, -c, "echo there and back | kubectl exec -n app -i talker -- cat"]
      output: {has: [there and back]}
  - run:
      id: follow
      command: [sh, -c, "mkfifo log; kubectl logs -n app -f talker >log & head -n 1 log; kill $!"]
      output: {has: [awake]}
  - run:
      id: port-forward
      command:
        - bash
        - -c
        - |
          coproc kubectl port-forward -n flux-system deployment/source-controller :8080
          read -r _ _ address _ <&"${COPROC[0]}"
          exec 9<>"/dev/tcp/${address/://}"
          printf 'GET /metrics HTTP/1.0\r\n\r\n' >&9
          grep -m 1 go_goroutines <&9
          kill $COPROC_PID
      output: {has: [go_goroutines]}"#;
    assert_eq!(Bench::new().scenario("s", "", steps).run(&["s.yaml", "--backend=kind"]).verdicts(), ["pass"]);
}
