//! Repositories with several clusters.

use serde_json::{Value, json};

use crate::rehearse::fleet::*;
use crate::rehearse::input::assert_refused;

const DATA: &str = "PersistentVolumeClaim/app/data";

/// The clusters share a root, which each patches. `edge` does not have the database.
fn three_clusters() -> Fleet {
    let fleet = Fleet::empty();
    let source = flux("GitRepository", "flux-system", "url: 'https://example.invalid/fleet', ref: {branch: main}");
    let root = kustomization("flux-system", "unset", "");
    fleet.write("shared/sync.yaml", &[&source, &root, &namespace("app")]);
    fleet.write("shared/db.yaml", &[&kustomization("db", "apps/db", "")]);
    fleet.write("apps/db/all.yaml", &[&claim("data", "ceph"), &config_map("stays")]);
    for (name, apps) in [("prod", "../../shared/db.yaml"), ("test", "../../shared/db.yaml"), ("edge", "")] {
        let patch = format!("- {{op: replace, path: /spec/path, value: ./clusters/{name}}}");
        let patches = format!("[{{target: {{kind: Kustomization, name: flux-system}}, patch: '{patch}'}}]");
        let kustomization = format!("{{resources: [../../shared/sync.yaml, {apps}], patches: {patches}}}");
        fleet.write(&format!("clusters/{name}/kustomization.yaml"), &[&kustomization]);
    }
    fleet.write(
        ".fluxquake.yaml",
        &["{format: 1, clusters: {test: {path: clusters/test, reclaimPolicies: {ceph: Retain}}}}"],
    );
    fleet.commit();
    fleet
}

fn played(json: &Value) -> Value {
    let clusters = json["clusters"].as_array().unwrap().iter();
    clusters.map(|cluster| (cluster["name"].as_str().unwrap(), cluster["played"].clone())).collect()
}

#[test]
fn each_cluster_that_the_change_reaches_is_played_with_its_own_settings() {
    let fleet = three_clusters();
    fleet.write("apps/db/all.yaml", &[&config_map("stays")]);
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, played(&report.json)), (1, json!({"edge": false, "prod": true, "test": true})));
    let told = report.changes().map(|change| json!([change["object"], change["cluster"], change["harm"]]));
    assert_eq!(Value::from_iter(told), json!([[DATA, "prod", ["data-loss"]], [DATA, "test", []]]));

    let output = fleet.bench.command().args(["rehearse", "fleet", "--path=clusters/edge"]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.lines().next().unwrap().contains("reaches other clusters too: prod, test"), "{printed}");
    assert_refused(&fleet, &["fleet", "--cluster=prd"], &["no cluster prd", "edge, prod, test"]);
}

#[test]
fn a_cluster_whose_base_does_not_build_takes_the_verdict_away() {
    let fleet = three_clusters();
    fleet.edit("clusters/prod/kustomization.yaml", "resources: [", "resources: [missing.yaml, ");
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "name: stays, namespace: app}, ", "name: stays, namespace: app}, data: {a: b}");
    let report = fleet.rehearse_once(&[]);
    assert_eq!((report.exit, &report.change("ConfigMap/app/stays")["cluster"]), (2, &json!("test")));
    assert!(report.json["clusters"][1]["error"].as_str().unwrap().contains("does not build"));
}

#[test]
fn a_change_that_no_cluster_reads_needs_no_program() {
    let fleet = three_clusters();
    fleet.write("apps/db/README.md", &["Hello."]);
    let cache = fleet.bench.path().join("cache");
    let report = fleet.bench.json_with(&[("FLUXQUAKE_CACHE", cache.to_str().unwrap())], &["rehearse", "fleet"]);
    assert_eq!((report.exit, played(&report.json)), (0, json!({"edge": false, "prod": false, "test": false})));
    assert!(!report.printed.contains("sync the base"));
}
