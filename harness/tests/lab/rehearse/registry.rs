//! A real OCI registry, behind a host that can ask for a login.

use std::process::Command;

use serde_json::Value;

use super::host::Host;
use crate::bench::{Bench, Server};

/// The registry ends with the server that is returned.
pub fn start(bench: &Bench) -> (Host, Server) {
    assert_eq!(bench.run(&["oci/truncated-layer", "--install-only"]).exit, 0);
    let listed = bench.command().args(["tools", "list", "--output=json"]).output().unwrap().stdout;
    let listed: Value = serde_json::from_slice(&listed).unwrap();
    let entry = listed["programs"].as_array().unwrap().iter().find(|entry| entry["name"] == "crane").unwrap();
    let mut crane = Command::new(format!("{}/crane", entry["path"].as_str().unwrap()));
    crane.args(["registry", "serve", "--address", "127.0.0.1:0"]).env_clear();
    let (server, port) = Server::start(crane, &bench.path().join("registry.log"), "serving on port ");
    (Host::start().before_a_registry(port), server)
}
