//! `image:REF`, pulled from a real registry.

use std::process::Command;

use serde_json::Value;

use crate::bench::{Bench, SYMLINK, Server};

#[test]
fn a_controller_is_taken_from_a_multi_platform_index_by_tag_and_by_digest() {
    let bench = Bench::new();
    assert_eq!(bench.run(&["oci/truncated-layer", "--install-only"]).exit, 0);
    let listed = bench.command().args(["tools", "list", "--output=json"]).output().unwrap().stdout;
    let listed: Value = serde_json::from_slice(&listed).unwrap();
    let entry = listed["programs"].as_array().unwrap().iter().find(|entry| entry["name"] == "crane").unwrap();
    let crane = |arguments: &str| {
        let mut crane = Command::new(format!("{}/crane", entry["path"].as_str().unwrap()));
        crane.args(arguments.split(' ')).env_clear().env("HOME", bench.path()).current_dir(bench.path());
        crane
    };
    let serve = crane("registry serve --address 127.0.0.1:0");
    let (_registry, port) = Server::start(serve, &bench.path().join("registry.log"), "serving on port ");
    let image = format!("127.0.0.1:{port}/source-controller");
    let ask = |arguments: String| {
        let output = crane(&arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };

    let here = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    for (processor, program) in [("s390x", "flux"), (here, "source=v1.10.1")] {
        ask(format!("append --oci-empty-base -f {} -t {image}:{processor}", bench.layer(program).display()));
        ask(format!("mutate {image}:{processor} --entrypoint /manager --set-platform linux/{processor}"));
    }
    ask(format!("index append -m {image}:s390x -m {image}:{here} -t {image}:v1.10.1"));
    let digest = ask(format!("digest {image}:v1.10.1"));

    let specs = format!("--source=v1.10.1,image:{image}:v1.10.1,image:{image}:v1.10.1@{digest}");
    let report = bench.run(&[SYMLINK, &specs]);
    assert_eq!(report.exit, 0);
    for run in &report.runs[1..] {
        assert_eq!((&run["outcome"], &run["digests"]), (&"known".into(), &report.runs[0]["digests"]));
    }
}
